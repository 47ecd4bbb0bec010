import type { Instant } from "../../kubernetes/time.ts";
import { type Decide, type Decision, enter, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { pauseMessage } from "../../model/pauses.ts";
import { type Release, withStatus } from "../../model/release.ts";
import { waitOrAbort } from "../deadline.ts";
import { shrinkAt, sizeAt, steersTraffic } from "../desired-state.ts";
import { awaitCanary, withUpkeep } from "../stepping.ts";
import { nextStep } from "../transitions.ts";

/** Upkeep has written the canary's size; this waits for the pods to follow. */
export const scaleCanary: Decide<Observed> = withUpkeep((release, observed, now) =>
  release.status.stage === "shrink" ? shrink(release, observed, now) : grow(release, observed, now),
);

function grow(release: Release, observed: Observed, now: Instant): Decision {
  const unready = awaitCanary(release, observed, now);
  if (unready) return unready;
  const held = pauseMessage(release);
  if (held) return wait(release, held);
  const shifted = withStatus(release, { shifted: release.status.step });
  return steersTraffic(release) ? enter(shifted, "shift", "Moving traffic.", now) : afterShift(shifted, observed, now);
}

/** Once traffic is where the step wants it, pods that it has no use for can go. */
export function afterShift(release: Release, observed: Observed, now: Instant): Decision {
  const { step = 0 } = release.status;
  const surplus = sizeAt(release, observed, step - 1) > sizeAt(release, observed, step);
  return surplus ? enter(release, "shrink", "Shrinking the canary.", now) : nextStep(release, now);
}

function shrink(release: Release, observed: Observed, now: Instant): Decision {
  if (now < shrinkAt(release)) return wait(release, "Draining before the canary shrinks.", shrinkAt(release));
  const { spec, status } = observed.canary ?? {};
  const surplus = (status?.replicas ?? 0) > (spec?.replicas ?? 0);
  if (surplus) return waitOrAbort(release, { why: "Shrinking the canary.", on: "canary" }, now);
  return awaitCanary(release, observed, now) ?? nextStep(release, now);
}
