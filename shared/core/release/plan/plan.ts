import type { Metric } from "../../../contract/analysis.ts";
import { formatDuration } from "../../../contract/duration.ts";
import type { FieldPath } from "../../../contract/problems.ts";
import { describeLimit, type Sample } from "../../analysis/metric.ts";
import { type Difference, differences } from "../../kubernetes/differences.ts";
import { nameOf } from "../../kubernetes/objects.ts";
import type { Instant } from "../../kubernetes/time.ts";
import type { Target } from "../../model/observed.ts";
import type { Preflight, Proposal, Room, ValidClaim } from "../../model/preflight.ts";
import { describeTarget, isFinal, isInPlace, mainServiceOf } from "../../model/release.ts";
import { drainTime, isRouted } from "../../model/settings.ts";
import { canarySize, percentOf } from "../../model/sizing.ts";
import { exposureAt, splitOf, stepsOf } from "../../model/steps.ts";
import { closure } from "../../model/windows.ts";
import { driverOf } from "../../targets/index.ts";
import { leftOutWarnings } from "../../traffic/preflight.ts";
import { plannedShare } from "../../traffic/routes.ts";
import { rivalsOf } from "../preflight/conflicts.ts";
import { validateClaim } from "../preflight/validate.ts";

export interface PlannedStep {
  readonly description: string;
  /** Left out for a Service target, which has no pods of its own. */
  readonly canaryPods?: number;
  readonly weight: { readonly requested: number; readonly actual: number };
}

/** One run of a metric's queries. Stable stands in for a canary. */
export interface Trial {
  readonly metric: string;
  readonly path: FieldPath;
  readonly result: "value" | "noData" | "error";
  readonly detail: string;
}

export function trialOf(metric: Metric, path: FieldPath, sample: Sample): Trial {
  const about = { metric: metric.name, path };
  if (sample.kind === "job")
    return { ...about, result: "value", detail: "the API server accepts its Job, which is not run" };
  if (sample.kind === "throttled") return { ...about, result: "noData", detail: sample.why };
  if (sample.kind === "noData" || sample.kind === "error") return { ...about, result: sample.kind, detail: sample.why };
  const seen = sample.kind === "value" ? sample.value : sample.look.stable;
  const figures = typeof seen === "number" ? [seen] : [seen.bad, seen.total];
  const figure = figures.map((each) => Number(each.toPrecision(6))).join(" of ");
  return { ...about, result: "value", detail: `${figure} (${describeLimit(metric)})` };
}

/** What a Release would do, if it were started now. */
export interface Plan {
  readonly release: string;
  readonly target: string;
  readonly policy?: string;
  readonly stablePods?: number;
  readonly service?: string;
  readonly changes: readonly Difference[];
  readonly steps: readonly PlannedStep[];
  readonly trials: readonly Trial[];
  readonly finish: string;
  readonly warnings: readonly string[];
}

/** Throws BadInput for a Release that would be refused. With `anyVersion`, the steps are shown also where nothing changes. */
export function plan(
  proposal: Proposal,
  preflight: Preflight,
  room: Room,
  now: Instant,
  anyVersion = false,
): Omit<Plan, "policy" | "trials"> {
  const { spec, metadata } = proposal;
  const valid = validateClaim(proposal, preflight);
  const { templates, warnings, backends } = valid;
  const claim = { ...valid.claim, ...valid.reach };
  const identical = valid.identical && !anyVersion;
  const driver = driverOf(proposal);
  const hasPods = driver.pods !== undefined;
  const inPlace = driver.pods?.inPlace !== undefined;
  const stable = driver.pods?.describe(preflight.target as Target).replicas ?? 0;
  const program = identical ? [] : stepsOf(spec);
  const steps = program.map(({ description }, index): PlannedStep => {
    const exposure = exposureAt(program, index);
    const pods = canarySize(spec, exposure, stable, inPlace);
    const pinned = claim.services.length > 0 && (exposure.weight === 100 || spec.strategy?.blueGreen);
    const unrouted = pinned ? exposure.weight : percentOf(pods, inPlace ? stable : pods + stable);
    const actual = backends ? percentOf(plannedShare(preflight, backends, splitOf(exposure)), 100) : unrouted;
    return { description, canaryPods: hasPods ? pods : undefined, weight: { requested: exposure.weight, actual } };
  });
  const sizes = steps.map(({ canaryPods = 0 }) => canaryPods);
  return {
    release: `${metadata.namespace}/${metadata.name}`,
    target: describeTarget(proposal),
    stablePods: hasPods ? stable : undefined,
    service: mainServiceOf(claim),
    changes: differences(templates.stable, driver.portable(templates.next)),
    steps,
    finish: identical
      ? "This version runs already, so the Release succeeds at once, with no canary."
      : describePromotion(proposal, valid),
    warnings: [
      ...warnings,
      ...(driver.pods?.planWarnings(templates) ?? []),
      ...(driver.pods?.roomWarnings?.(templates, claim, sizes, room) ?? []),
      ...(backends ? leftOutWarnings(proposal, room.routes ?? [], backends) : []),
      ...coarseWeights(proposal, steps, stable),
      ...obstacles(proposal, preflight, now),
    ],
  };
}

function describePromotion(proposal: Proposal, { claim, rollsBecause }: ValidClaim): string {
  const target = describeTarget(proposal);
  if (isInPlace(claim)) return `Replace the other pods of ${target}, and give it its updateStrategy back.`;
  return `Promote ${target}${claim.handOver ? " with the canary's pods" : ""}, drain for up to ${formatDuration(drainTime(proposal.spec))}, and remove the canary.${rollsBecause ? ` The pods start anew, as ${rollsBecause}.` : ""}`;
}

function coarseWeights({ spec }: Proposal, steps: readonly PlannedStep[], stable: number): string[] {
  const off = steps.find(({ weight }) => Math.abs(weight.actual - weight.requested) > 5);
  if (off && !isRouted(spec) && stable > 0) {
    const { requested, actual } = off.weight;
    const fix = driverOf({ spec }).pods?.inPlace ? "" : " Set spec.router for exact weights.";
    return [`Without a router a weight is a pod count: ${requested}% comes out as ${actual}%.${fix}`];
  }
  const thin = steps.find(
    ({ canaryPods, weight }) => canaryPods !== undefined && canaryPods < (stable * weight.actual) / 100,
  );
  return thin
    ? [`At ${thin.weight.actual}% the canary has only ${thin.canaryPods} pods, each under more load than stable's.`]
    : [];
}

function obstacles(proposal: Proposal, preflight: Preflight, now: Instant): string[] {
  const { pods } = driverOf(proposal);
  const target = preflight.target as Target;
  const rollout = pods?.ownRollout(target, preflight, false);
  const stuck = `The last rollout of ${nameOf(target)} is stuck. The Release ends it, and takes the pods that serve as stable.`;
  const outcome = { supersede: "be superseded", queue: "go first", reject: "make this one fail" };
  const rivals = rivalsOf(proposal, preflight.releases).filter(
    (each) => !isFinal(each) && each.metadata.name !== proposal.metadata.name,
  );
  const idle = pods?.describe(target).replicas === 0 && proposal.spec.minCanaryReplicas === undefined;
  const fate = outcome[proposal.spec.onConflict ?? "supersede"];
  const fix = pods?.inPlace ? "Scale it up." : "Scale it up, or set minCanaryReplicas.";
  return [
    ...rivals.map(({ metadata }) => `Release ${metadata.name} is in flight, and will ${fate}.`),
    idle ? `The target has 0 replicas, so the Release will wait. ${fix}` : undefined,
    rollout?.stuck ? stuck : rollout?.why,
    closure(proposal.spec.windows, now)?.why,
  ].filter((each) => each !== undefined);
}
