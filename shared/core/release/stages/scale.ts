import type { Instant } from "../../kubernetes/time.ts";
import { type Decide, type Decision, enter, wait } from "../../model/decision.ts";
import type { World } from "../../model/observed.ts";
import { holdReason } from "../../model/pauses.ts";
import { type Release, revise } from "../../model/release.ts";
import { waitOrAbort } from "../deadline.ts";
import { shrinkAt, sizeAt, steersTraffic } from "../desired-state.ts";
import { awaitCanary, withUpkeep } from "../stepping.ts";
import { nextStep } from "../transitions.ts";

/** Upkeep has written the canary's size; this waits for the pods to follow. */
export const scaleCanary: Decide<World> = withUpkeep((release, world, now) =>
  release.status.stage === "shrink" ? shrink(release, world, now) : grow(release, world, now),
);

function grow(release: Release, world: World, now: Instant): Decision {
  const unready = awaitCanary(release, world, now);
  if (unready) return unready;
  const held = holdReason(release);
  if (held) return wait(release, held);
  const shifted = revise(release, { shifted: release.status.step });
  return steersTraffic(release) ? enter(shifted, "shift", "Moving traffic.", now) : afterShift(shifted, world, now);
}

/** Once traffic is where the step wants it, pods that it has no use for can go. */
export function afterShift(release: Release, world: World, now: Instant): Decision {
  const { step = 0 } = release.status;
  const surplus = sizeAt(release, world, step - 1) > sizeAt(release, world, step);
  return surplus ? enter(release, "shrink", "Shrinking the canary.", now) : nextStep(release, now);
}

function shrink(release: Release, world: World, now: Instant): Decision {
  if (now < shrinkAt(release)) return wait(release, "Draining before the canary shrinks.", shrinkAt(release));
  const { spec, status } = world.canary ?? {};
  const surplus = (status?.replicas ?? 0) > (spec?.replicas ?? 0);
  if (surplus) return waitOrAbort(release, { why: "Shrinking the canary.", on: "canary" }, now);
  return awaitCanary(release, world, now) ?? nextStep(release, now);
}
