import type { Instant } from "../../kubernetes/time.ts";
import type { Decide, Decision, WaitReason } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release, targetKind } from "../../model/release.ts";
import { pinWait, routeWait } from "../../traffic/readiness.ts";
import { waitOrAbort } from "../deadline.ts";
import { exposureOf, pinFor } from "../desired-state.ts";
import { awaitCanary, withUpkeep } from "../stepping.ts";
import { nextStep } from "../transitions.ts";
import { afterShift } from "./scale.ts";

/** Upkeep has set the route and the selectors; this verifies that they took effect. */
export const shiftTraffic: Decide<Observed> = withUpkeep((release, observed, now) =>
  release.status.stage === "prepare" ? prepare(release, observed, now) : shift(release, observed, now),
);

/** The route must work before any canary pod exists: a load balancer's readiness gate needs its target group first. */
function prepare(release: Release, observed: Observed, now: Instant): Decision {
  const lag = primaryLag(release, observed) ?? routeWait(observed);
  return lag ? waitOrAbort(release, lag, now) : nextStep(release, now);
}

function shift(release: Release, observed: Observed, now: Instant): Decision {
  const unready = awaitCanary(release, observed, now);
  if (unready) return unready;
  const pin = pinFor(release, exposureOf(release, release.status.shifted));
  const lag = routeWait(observed) ?? (pin === "canary" ? pinWait(release, observed, pin) : undefined);
  return lag ? waitOrAbort(release, lag, now) : afterShift(release, observed, now);
}

function primaryLag(release: Release, { route }: Observed): WaitReason | undefined {
  const { backends } = claimOf(release);
  if (targetKind(release.spec) !== "Service" || !route || !backends) return undefined;
  const direct = route.router.share(route.object, { ...backends, stable: release.spec.target.name }) !== undefined;
  const why = `Service ${backends.namespace}/${backends.stable} has no ready endpoints.`;
  return direct ? { why, on: "endpoints" } : undefined;
}
