import * as z from "zod";
import { analysisRun, gateRun } from "./analysis-status.ts";
import { condition } from "./condition.ts";
import { event } from "./events.ts";
import { opaque, time } from "./fields.ts";
import { HOLDERS } from "./functions.ts";
import { finalPhase, historyEntry, weight } from "./history.ts";
import { RELEASE_STAGES } from "./stages.ts";

const phase = z.enum(["Pending", "Progressing", "Paused", "Promoting", "Aborting", ...finalPhase.options]);

const pauseCondition = z.object({
  reason: z.enum([
    "CanaryPauseStep",
    "BlueGreenPause",
    "InconclusiveAnalysis",
    "PromotionHold",
    "WaveApproval",
    "OutsideWindow",
    "UserPause",
    "ControlGap",
  ]),
  startTime: time,
});

const watched = z.enum(["target", "canary", "replicaSets", "pods", "endpoints", "route"]);

const baton = z.object({
  seq: z.int().describe("Only a message with this number may act."),
  holder: z.enum(HOLDERS).optional(),
  dueAt: time.optional(),
  watch: z
    .object({ on: watched, until: time })
    .optional()
    .describe("The holder may keep the baton until then, to watch what it waits on."),
  burst: z.int().optional().describe("Hops in a row that neither waited nor moved on."),
  unsent: z.boolean().optional().describe("Passed by a command line with no queue, so no message carries it."),
  resent: z.int().optional().describe("How often the sweep has sent this baton again."),
});

const claim = z.object({
  releaseUid: z.string().optional().describe("Differs from the Release's in a status that was restored from a backup."),
  targetUid: z.string(),
  unpauseOn: z.string().optional().describe("If Baton paused the target: a digest of the template that it ran."),
  selector: z.string().optional().describe("The target's pod selector."),
  stableHash: z.string().optional(),
  stuckHashes: z.array(z.string()).optional().describe("The ReplicaSets of a stuck rollout, until they are deleted."),
  canary: z.string().optional().describe("The canary Deployment."),
  canaryReplicaSet: z.string().optional(),
  canaryHash: z.string().optional(),
  handOver: z
    .boolean()
    .optional()
    .describe("Baton makes the canary's ReplicaSet, and promotes by giving it to the target."),
  updateStrategy: opaque.optional().describe("Of a target whose pods are replaced in place, as its owner wrote it."),
  leastWeight: z.number().optional().describe("The share of its pods that had the new version already, and keep it."),
  unpinnedService: z.string().optional().describe("The main Service, where it is never pinned."),
  guardCanary: z.boolean().optional().describe("Whether the canary gets a finalizer."),
  services: z.array(z.string()).describe("The Services that may be pinned, the main one first."),
  budgets: z.array(z.string()).optional().describe("The PodDisruptionBudgets that count the target's pods."),
  autoscaler: z
    .object({
      name: z.string(),
      replicas: z.int().describe("The target's size at the claim."),
      countsCanary: z.boolean().optional().describe("It has a metric by which more pods ask for more pods."),
    })
    .optional(),
  previewService: z.string().optional(),
  backends: z
    .object({
      namespace: z.string(),
      stable: z.string(),
      canary: z.string(),
      subsets: z.array(z.string()).optional().describe("The subsets that are pinned in place of the stable Service."),
    })
    .optional()
    .describe("The Services that the route splits between."),
  tested: z
    .object({ namespace: z.string(), stable: z.string(), canary: z.string() })
    .optional()
    .describe("The Services for Jobs to call, where no route splits between them."),
  lags: z.record(z.string(), z.number()).optional().describe("How far behind each provider reads, in milliseconds."),
  skipSteps: z.boolean().optional().describe("The new version is the one that runs, so there is nothing to test."),
  marked: z.boolean().optional().describe("Everything has been marked."),
  keptPod: z.string().optional(),
  promoting: z.boolean().optional().describe("The target may have been given the new template."),
});

const orders = z.object({
  seen: z.array(z.string()).optional().describe("Digests of the ids of commands that were handled."),
  pauseIssuedAt: time.optional(),
  resumeIssuedAt: time.optional(),
  abortIssuedAt: time.optional(),
  promoteIssuedAt: time.optional(),
  setPaused: z.boolean().optional().describe("A value on its way to spec.paused."),
  pass: z.int().optional().describe("The step that a PROMOTE ended."),
  full: z.boolean().optional().describe("A PROMOTE skipped all that is left."),
  retry: z.boolean().optional().describe("A RESUME waits for the abort to finish."),
});

const podCount = z.object({ desired: z.int(), ready: z.int() });

export const releaseStatus = z.object({
  phase,
  message: z.string().describe("Why the Release is where it is, and what to do next."),
  step: z.int().optional().describe("An index into the steps, from 0."),
  progress: z.string().optional().describe("The step as people count it, from 1, and how many there are: 2/4."),
  weight,
  pods: z.object({ stable: podCount, canary: podCount }).optional(),
  pauseConditions: z.array(pauseCondition),
  abortedAt: time.optional().describe("From this moment the new version's share is never raised."),
  lastObservedAt: time.optional(),
  observedGeneration: z.int().optional(),
  warnings: z.array(z.string()).optional(),
  resolution: z
    .object({ policy: z.string().optional(), enforced: z.boolean().optional(), settings: opaque })
    .optional()
    .describe("The settings that came from a ReleasePolicy and from templates, as they were at the claim."),
  closure: z.object({ until: time, why: z.string() }).optional().describe("When the windows open again."),
  templates: z
    .object({
      stable: opaque,
      next: opaque,
      held: opaque.optional(),
      edited: opaque.optional().describe("An outside edit, kept here while the target's pods go back to stable."),
    })
    .optional()
    .describe("What ran before, what is released, and what the target held if that was not stable."),
  analysis: analysisRun.optional().describe("The current step's."),
  background: analysisRun.optional(),
  gate: gateRun.optional(),
  history: z.array(historyEntry),
  conditions: z.array(condition),
  baton,
  stage: z.enum(RELEASE_STAGES),
  stageSince: time,
  attempt: z.int(),
  epoch: z.int().describe("Part of every mark, so that raising it fences off stalled handlers."),
  claim: claim.optional(),
  shifted: z.int().optional().describe("The step whose traffic is in force."),
  withdrawal: z
    .object({ weight: z.int(), needed: z.int(), at: time })
    .optional()
    .describe("The percentage that the canary keeps, since `at`, while the target has fewer pods than are `needed`."),
  stuck: z
    .object({ since: time, overdue: z.boolean().optional(), refused: z.boolean().optional(), best: z.int().optional() })
    .optional(),
  repairs: z.array(time).optional().describe("When drift was last repaired."),
  orders,
  ending: z
    .object({
      phase: finalPhase,
      reason: z.string(),
      at: time,
      commanded: z.boolean().optional(),
      successor: z.boolean().optional(),
      repeat: z.boolean().optional().describe("It was applied again after it had been pruned, and changed nothing."),
    })
    .optional()
    .describe("The outcome that the clean-up leads to."),
  replaced: z
    .object({
      by: z.string().optional().describe("The Release that replaced it. Left out if no Release did."),
      rolledBack: z.boolean().optional().describe("The target is back on the version that this Release replaced."),
    })
    .optional()
    .describe("The Release succeeded, but the target no longer runs its version."),
  minEngine: z.int().optional().describe("The least engine version that understands this status. Default: 1."),
  outbox: z.array(event).optional().describe("Events that have yet to be handed to the notify queue."),
  archived: z.boolean().optional().describe("The sweep is done with this Release."),
});

export type ReleaseStatus = z.infer<typeof releaseStatus>;
export type Phase = z.infer<typeof phase>;
export type Baton = z.infer<typeof baton>;
export type Claim = z.infer<typeof claim>;
export type Orders = z.infer<typeof orders>;
export type PauseCondition = z.infer<typeof pauseCondition>;
export type PauseReason = PauseCondition["reason"];
export type Ending = NonNullable<ReleaseStatus["ending"]>;
export type Templates = NonNullable<ReleaseStatus["templates"]>;
export type Resolution = NonNullable<ReleaseStatus["resolution"]>;
export type Watched = z.infer<typeof watched>;
