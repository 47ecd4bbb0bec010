import * as z from "zod";
import { analysisRun } from "./analysis-status.ts";
import { time } from "./fields.ts";
import { commandEntry, outcomeEntry } from "./history.ts";
import { releaseStatus } from "./release-status.ts";
import { CAMPAIGN_STAGES } from "./stages.ts";

/** One release in one cluster. `starting`, `promoting` and `undoing` are intents, recorded a hop before the action. */
const cell = z.object({
  state: z.enum([
    "waiting",
    "skipped",
    "starting",
    "running",
    "passed",
    "promoting",
    "succeeded",
    "unchanged",
    "failed",
    "aborted",
    "undoing",
    "undone",
    "left",
  ]),
  release: z.string().optional().describe("The Release in that cluster."),
  weight: z.number().optional(),
  why: z.enum(["releasedAgain", "releaseGone", "rollbackFailed"]).optional().describe("Why a rollback left it."),
});

const clusterStatus = z.object({
  cluster: z.string(),
  wave: z.int(),
  checked: z.int().describe("How many of its releases have been checked against it."),
  cells: z.array(cell).describe("In the order of spec.releases."),
  note: z.string().optional().describe("What one of its Releases waits for, or why it failed."),
  trouble: z.object({ since: time, why: z.string() }).optional().describe("Why it cannot be read or written."),
  metrics: analysisRun.shape.metrics.optional().describe("The bake's analysis."),
  baked: z.boolean().optional(),
});

const waveEntry = z.object({
  type: z.literal("wave"),
  at: time,
  attempt: z.int(),
  wave: z.int(),
  state: z.enum(["started", "released", "baked"]),
});

const historyEntry = z.discriminatedUnion("type", [commandEntry, waveEntry, outcomeEntry]);

const { shape } = releaseStatus;

export const campaignStatus = z.object({
  phase: shape.phase,
  message: z.string().describe("Why the Campaign is where it is, and what to do next."),
  step: z.int().optional().describe("An index into the waves, from 0."),
  progress: z.string().optional().describe("The wave as people count it, from 1, and how many there are: 2/3."),
  clusters: z.array(clusterStatus),
  pauseConditions: shape.pauseConditions,
  abortedAt: time.optional(),
  lastObservedAt: shape.lastObservedAt,
  observedGeneration: shape.observedGeneration,
  history: z.array(historyEntry),
  conditions: shape.conditions,
  baton: shape.baton,
  stage: z.enum(CAMPAIGN_STAGES),
  stageSince: time,
  movedAt: time.describe("When anything last got further."),
  attempt: z.int(),
  requested: z.boolean().optional().describe("It came as a request, and was not written straight into the cluster."),
  round: z.array(z.int()).optional().describe("The clusters that this round of visits has yet to get to."),
  stalled: z.boolean().optional(),
  orders: shape.orders,
  ending: shape.ending
    .unwrap()
    .omit({ successor: true })
    .extend({
      undo: z.boolean().optional().describe("Finished waves go back too."),
      force: z.boolean().optional().describe("So do targets that have changed since."),
    })
    .optional(),
  replaced: shape.replaced.describe("Never stored. Baton's readers set it if a target no longer runs its version."),
  minEngine: shape.minEngine,
  outbox: shape.outbox,
  archived: z.boolean().optional().describe("The sweep is done with this Campaign."),
});

export type CampaignStatus = z.infer<typeof campaignStatus>;
export type CampaignEntry = z.infer<typeof historyEntry>;
export type CampaignEnding = NonNullable<CampaignStatus["ending"]>;
export type ClusterStatus = z.infer<typeof clusterStatus>;
export type Cell = z.infer<typeof cell>;
export type CellState = Cell["state"];
