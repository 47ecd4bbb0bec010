import type { ReleaseStatus } from "../../../contract/release-status.ts";
import type { Observed, Side } from "../../model/observed.ts";
import { exposureOf, isAborting, isFinal, isPromoting, type Release } from "../../model/release.ts";
import { percentOf } from "../../model/sizing.ts";
import { driverOf, sidesOf } from "../../targets/index.ts";
import { presentPin } from "../../traffic/pins.ts";
import { routedShare } from "../../traffic/routes.ts";

export function requestedWeight(release: Release): number {
  if (isAborting(release)) return 0;
  return release.status.ending || isPromoting(release) ? 100 : exposureOf(release, release.status.step).weight;
}

/** The new version's true share of traffic, in percent, and the pods behind it. */
export function measure(release: Release, observed: Observed): { actual: number; pods: ReleaseStatus["pods"] } {
  const { claim, ending } = release.status;
  const { stable, canary } = sidesOf(release, observed);
  const count = ({ desired = 0, ready = 0 }: Partial<Side> = {}) => ({ desired, ready });
  const pods = stable && { stable: count(stable), canary: count(canary) };
  if (ending?.phase === "Succeeded") return { actual: 100, pods };
  if (!claim || isFinal(release)) return { actual: 0, pods };
  const routed = routedShare(observed, claim.backends);
  const pin = presentPin(release, observed);
  const byPods =
    pin === "open" ? (driverOf(release).pods?.newShare(release, observed) ?? 0) : pin === "stable" ? 0 : 100;
  return { actual: percentOf(routed + ((100 - routed) * byPods) / 100, 100), pods };
}
