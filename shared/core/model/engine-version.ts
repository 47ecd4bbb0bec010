import { BadInput } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Claim } from "../../contract/release-status.ts";
import { CAMPAIGN_STAGES, FIRST_ROUTERS, RELEASE_STAGES } from "../../contract/stages.ts";
import { type KubeObject, nameOf } from "../kubernetes/objects.ts";
import { countsCrashes, hasJobs } from "./analyses.ts";

/** Raise it with any status that an older engine would misread, and write it to `minEngine` in such a status. */
export const ENGINE_VERSION = 2;

/** Whether a Release has a setting or a claim that the first engine would misread. */
export function needsThisEngine(spec: ReleaseSpec, claim: Claim): boolean {
  const { router, routers, stickiness, resolvedStrategy } = spec;
  const newAnalysis =
    resolvedStrategy || hasJobs(spec) || spec.strategy?.canary?.analysis?.metrics?.some(countsCrashes);
  const newRouter = router && !FIRST_ROUTERS.some((name) => name in router);
  const { stuckHashes, handOver, budgets, autoscaler, backends, updateStrategy } = claim;
  const newSettings = routers || stickiness || newRouter || newAnalysis;
  const newClaim = stuckHashes || handOver || budgets || autoscaler || updateStrategy || backends?.subsets;
  return Boolean(newSettings || newClaim);
}

export interface Versioned extends KubeObject {
  readonly status?: { readonly minEngine?: number; readonly stage?: string };
}

/** Why this engine must leave a Release or Campaign alone, or undefined if it understands its status. */
export function whyTooNew(object: Versioned): string | undefined {
  const { minEngine = 1, stage } = object.status ?? {};
  const stages: readonly string[] = object.kind === "Campaign" ? CAMPAIGN_STAGES : RELEASE_STAGES;
  const fix = "so this Baton leaves it alone; upgrade it, or use the engine that carries it";
  if (minEngine > ENGINE_VERSION) {
    return `${nameOf(object)} needs engine version ${minEngine} and this is ${ENGINE_VERSION}, ${fix}`;
  }
  return stage === undefined || stages.includes(stage)
    ? undefined
    : `${nameOf(object)} is in stage ${JSON.stringify(stage)} of a newer engine, ${fix}`;
}

export function checkEngineVersion(object: Versioned): void {
  const why = whyTooNew(object);
  if (why) throw new BadInput(why);
}

/** As `whyUnreadable`, for the few fields that the sweep relies on. That keeps the schema library out of its bundle. */
export function whyUnsweepable(object: Versioned): string | undefined {
  const needed = ["baton", "orders", "history", "conditions", "pauseConditions"];
  const missing = object.status && needed.find((field) => !Object(object.status)[field]);
  return whyTooNew(object) ?? (missing && `${nameOf(object)} has a status that cannot be read (it lacks ${missing})`);
}
