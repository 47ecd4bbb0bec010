import { clip, refusalBy } from "../../contract/problems.ts";
import { nameOf, type Service } from "../kubernetes/objects.ts";
import { type Instant, iso } from "../kubernetes/time.ts";
import type { Target } from "../model/observed.ts";
import type { Catalog } from "../model/preflight.ts";
import { describeTarget } from "../model/release.ts";
import type { Router } from "../model/router.ts";
import { triggerStateOf } from "../ownership/trigger-labels.ts";
import { checkSpec } from "../release/preflight/rules.ts";
import { checkQueries } from "../release/variables.ts";
import { deferredSelector, frontedBy } from "../traffic/stand-in.ts";
import type { Policy } from "./policy.ts";

/** What was found of a policy's target. */
export interface PolicyFindings {
  readonly target?: Target;
  readonly services?: readonly Service[];
  /** Why a Release under this policy would be refused. */
  readonly problem?: string;
}

/** Whether the policy, as it is written now, has been found ready. */
export function isPolicyReady({ metadata, status }: Policy): boolean {
  return status?.observedGeneration === metadata.generation && status?.conditions?.[0]?.status === "True";
}

/** What would have every Release under this policy refused, as far as the config alone tells. Its templates are not read. */
export function policyProblem({ spec }: Policy, catalog: Catalog, routers: readonly Router[]): string | undefined {
  return refusalBy(() => {
    checkSpec(spec);
    checkQueries(spec, catalog, true, routers);
  });
}

/** The policy with its Ready condition up to date. */
export function withReadiness(policy: Policy, findings: PolicyFindings, now: Instant): Policy {
  const [reason, message] = verdict(policy, findings);
  const status = reason === "Armed" || reason === "Valid" ? "True" : "False";
  const [before] = policy.status?.conditions ?? [];
  const lastTransitionTime = before?.status === status ? before.lastTransitionTime : iso(now);
  const conditions = [{ type: "Ready", status, reason, message: clip(message, 1000), lastTransitionTime } as const];
  return { ...policy, status: { observedGeneration: policy.metadata.generation ?? 0, conditions } };
}

function verdict(
  policy: Policy,
  { target, services = [], problem }: PolicyFindings,
): [reason: string, message: string] {
  const subject = describeTarget(policy);
  if (!target) return ["TargetNotFound", `${subject} does not exist; check spec.target.name.`];
  if (problem) return ["Invalid", problem];
  if (!policy.spec.trigger) return ["Valid", `Releases of ${subject} take these settings.`];
  const { mode } = triggerStateOf(target);
  if (!mode) return ["Arming", `Edits of ${subject} are held once its rollout and any Release have ended.`];
  const deferring = services
    .filter((service) => frontedBy(service) === target.metadata.name && deferredSelector(service))
    .map((service) => ` ${nameOf(service)} gets its new selector once all of the pods match that.`);
  return ["Armed", `Edits of ${subject} are held by ${mode}.${deferring.join("")}`];
}
