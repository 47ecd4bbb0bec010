import { runningMetrics } from "../analysis/runs.ts";
import { hasEndpoints, readyEndpoints } from "../kubernetes/endpoints.ts";
import type { Instant } from "../kubernetes/time.ts";
import { type Decision, type WaitReason, wait } from "../model/decision.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, describeTarget, exposureOf, type Release, servicePairOf } from "../model/release.ts";
import { podsNeeded } from "../model/settings.ts";
import { carriesTraffic } from "../model/steps.ts";
import { driverOf, sidesOf } from "../targets/index.ts";
import { waitOrAbort } from "./deadline.ts";

export function canaryReplicas(release: Release, observed: Observed): number {
  return sidesOf(release, observed).canary?.desired ?? 0;
}

/** Whether the canary has been scaled to nothing, and its status still counts pods that are on their way out. */
export function isEmptying(release: Release, observed: Observed): boolean {
  const { canary } = sidesOf(release, observed);
  return canary?.desired === 0 && canary.ready > 0;
}

/** Whether a request sent to the canary now would find a ready pod. */
export function canaryServes(release: Release, observed: Observed): boolean {
  const { backends } = claimOf(release);
  const driver = driverOf(release);
  const { canary } = sidesOf(release, observed);
  const hasPods = canary !== undefined && !canary.deleting && canary.desired > 0 && canary.ready > 0;
  const reached = !backends || (hasEndpoints(observed, backends.canary) && !driver.canaryGap?.(release, observed));
  return (hasPods || !driver.pods) && reached;
}

/** Holds the step while the canary is not ready for it. Undefined once it is. */
export function awaitCanary(release: Release, observed: Observed, now: Instant): Decision | undefined {
  const { stable, total } = sidesOf(release, observed);
  if (total === 0)
    return wait(release, `${describeTarget(release)} has no pods to replace. The Release goes on once it has.`);
  if (total === undefined && stable?.desired === 0 && release.spec.minCanaryReplicas === undefined) {
    return wait(release, `${describeTarget(release)} has 0 replicas. Scale it up, or release with minCanaryReplicas.`);
  }
  const reason = canaryWait(release, observed);
  return reason && waitOrAbort(release, reason, now);
}

function canaryWait(release: Release, observed: Observed): WaitReason | undefined {
  // A Job reaches the canary through its Service, whatever the weight.
  const tested = runningMetrics(release).some(({ rules }) => rules.metric.job);
  const backends = tested ? servicePairOf(claimOf(release)) : claimOf(release).backends;
  const driver = driverOf(release);
  const { inPlace } = driver.pods ?? {};
  const replacing = inPlace?.replacementWait(release, observed);
  if (replacing) return replacing;
  if (isEmptying(release, observed)) return { why: "Waiting for the canary's earlier pods to stop.", on: "canary" };
  const { desired = 0, ready = 0, available = 0 } = sidesOf(release, observed).canary ?? {};
  const needed = podsNeeded(release.spec, desired);
  if (available < needed) {
    const cause = driver.pods?.diagnoseCanary(observed);
    return {
      why: `The canary has ${available} of ${desired} pods ready${cause ? `: ${cause}` : "."}`,
      on: inPlace ? (ready < needed ? "pods" : "target") : "canary",
      progress: available,
    };
  }
  const inUse = driver.pods ? desired > 0 : tested || carriesTraffic(exposureOf(release, release.status.step));
  if (!backends || !inUse) return undefined;
  const tooFew = !hasEndpoints(observed, backends.canary) || readyEndpoints(observed, backends.canary).size < needed;
  const why = tooFew
    ? `Service ${backends.namespace}/${backends.canary} has too few ready endpoints.`
    : driver.canaryGap?.(release, observed);
  return why === undefined ? undefined : { why, on: "endpoints" };
}
