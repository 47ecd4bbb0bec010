import type { Instant } from "../../kubernetes/time.ts";
import type { Decide, Decision, Lag } from "../../model/decision.ts";
import type { World } from "../../model/observed.ts";
import { claimOf, type Release, targetKind } from "../../model/release.ts";
import { pinLag, routeLag } from "../../traffic/readiness.ts";
import { waitOrAbort } from "../deadline.ts";
import { exposureOf, pinFor } from "../desired-state.ts";
import { awaitCanary, withUpkeep } from "../stepping.ts";
import { nextStep } from "../transitions.ts";
import { afterShift } from "./scale.ts";

/** Upkeep has set the route and the selectors; this verifies that they took effect. */
export const shiftTraffic: Decide<World> = withUpkeep((release, world, now) =>
  release.status.stage === "prepare" ? prepare(release, world, now) : shift(release, world, now),
);

/** The route must work before any canary pod exists: a load balancer's readiness gate needs its target group first. */
function prepare(release: Release, world: World, now: Instant): Decision {
  const lag = primaryLag(release, world) ?? routeLag(world);
  return lag ? waitOrAbort(release, lag, now) : nextStep(release, now);
}

function shift(release: Release, world: World, now: Instant): Decision {
  const unready = awaitCanary(release, world, now);
  if (unready) return unready;
  const pin = pinFor(release, exposureOf(release, release.status.shifted));
  const lag = routeLag(world) ?? (pin === "canary" ? pinLag(release, world, pin) : undefined);
  return lag ? waitOrAbort(release, lag, now) : afterShift(release, world, now);
}

function primaryLag(release: Release, { route }: World): Lag | undefined {
  const { backends } = claimOf(release);
  if (targetKind(release.spec) !== "Service" || !route || !backends) return undefined;
  const direct = route.router.share(route.object, { ...backends, stable: release.spec.target.name }) !== undefined;
  const why = `Service ${backends.namespace}/${backends.stable} has no ready endpoints.`;
  return direct ? { why, on: "endpoints" } : undefined;
}
