import { claimOf, exposureOf, type Release } from "./release.ts";
import { stepsOf } from "./steps.ts";

/** An autoscaler acts once its pods are a tenth over their target. Stable is given a quarter more, so that it grows. */
export const HEADROOM = 1.25;

/** How many pods all the traffic needs: stable's size, unless its autoscaler may have shrunk it because the canary took a share. */
export function replicasForAllTraffic(release: Release, stable: number): number {
  const { autoscaler, backends } = claimOf(release);
  if (!autoscaler || stable === 0 || stable >= autoscaler.replicas) return stable;
  const weights = stepsOf(release.spec)
    .slice(0, (release.status.shifted ?? -1) + 1)
    .map((_, step) => exposureOf(release, step).weight);
  // By pod count the canary gets half at most, short of all.
  const most = Math.max(0, ...weights.map((weight) => (backends || weight === 100 ? weight : Math.min(50, weight))));
  return Math.min(autoscaler.replicas, Math.ceil((100 * stable) / (100 - most)));
}

/** Whether a target of this size can be given all the traffic at once. */
export function carriesAllTraffic(release: Release, replicas: number): boolean {
  return replicas * HEADROOM >= replicasForAllTraffic(release, replicas);
}
