import type { Instant } from "../../kubernetes/time.ts";
import { type Decision, enter, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { type Release, withStatus } from "../../model/release.ts";
import { sidesOf } from "../../targets/index.ts";
import { healthWait } from "../../traffic/routes.ts";
import { waitOrAbort } from "../deadline.ts";
import { steersTraffic } from "../desired-state.ts";
import { pauseMessage } from "../pauses.ts";
import { awaitCanary } from "../readiness.ts";
import { afterShift } from "./shift.ts";

export function awaitGrowth(release: Release, observed: Observed, now: Instant): Decision {
  const unready = awaitCanary(release, observed, now);
  if (unready) return unready;
  const paused = pauseMessage(release);
  if (paused) return wait(release, paused);
  const unhealthy = healthWait(observed, sidesOf(release, observed).stable);
  if (unhealthy) return waitOrAbort(release, unhealthy, now);
  const shifted = withStatus(release, { shifted: release.status.step });
  return steersTraffic(release) ? enter(shifted, "shift", "Moving traffic.", now) : afterShift(shifted, observed, now);
}
