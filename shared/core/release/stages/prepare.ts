import type { Instant } from "../../kubernetes/time.ts";
import type { Decision, WaitReason } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release } from "../../model/release.ts";
import { pointsAt } from "../../model/router.ts";
import { driverOf } from "../../targets/index.ts";
import { routeWait } from "../../traffic/routes.ts";
import { waitOrAbort } from "../deadline.ts";
import { nextStep } from "../transitions.ts";

/** The route must work before any canary pod exists: a load balancer's readiness gate needs its target group first. */
export function awaitRoute(release: Release, observed: Observed, now: Instant): Decision {
  const reason = stableWait(release, observed) ?? routeWait(observed);
  return reason ? waitOrAbort(release, reason, now) : nextStep(release, now);
}

/** Where a copy stands in for the target, the route moves to it once it has endpoints. */
function stableWait(release: Release, observed: Observed): WaitReason | undefined {
  const { backends } = claimOf(release);
  if (!backends || driverOf(release).pods || !pointsAt(observed.routes, backends, release.spec.target.name))
    return undefined;
  return { why: `Service ${backends.namespace}/${backends.stable} has no ready endpoints.`, on: "endpoints" };
}
