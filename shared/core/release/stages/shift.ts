import type { Instant } from "../../kubernetes/time.ts";
import { type Decision, enter } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { exposureOf, type Release, withStatus } from "../../model/release.ts";
import type { Edit } from "../../ownership/edits.ts";
import { pinFor, pinWait } from "../../traffic/pins.ts";
import { routeWait } from "../../traffic/routes.ts";
import { converge } from "../converge.ts";
import { waitOrAbort } from "../deadline.ts";
import { desiredForStep, sizeAt } from "../desired-state.ts";
import { awaitCanary } from "../readiness.ts";
import { nextStep } from "../transitions.ts";
import { repairDrift } from "./step.ts";

/** A shift's own writes would cover up an outside change, so what they are about to replace is checked as well. */
export function repairShift(release: Release, observed: Observed, now: Instant, edits: readonly Edit[]): Decision {
  const earlier = withStatus(release, { shifted: (release.status.shifted ?? 0) - 1 });
  const covered = converge(release, observed, desiredForStep(earlier, observed, true));
  return repairDrift(release, observed, now, edits, covered);
}

export function awaitShift(release: Release, observed: Observed, now: Instant): Decision {
  const unready = awaitCanary(release, observed, now);
  if (unready) return unready;
  const pin = pinFor(release, exposureOf(release, release.status.shifted));
  const reason = routeWait(observed) ?? (pin === "canary" ? pinWait(release, observed, pin) : undefined);
  return reason ? waitOrAbort(release, reason, now) : afterShift(release, observed, now);
}

/** Once traffic is where the step wants it, pods that it has no use for can go. */
export function afterShift(release: Release, observed: Observed, now: Instant): Decision {
  const { step = 0 } = release.status;
  const surplus = sizeAt(release, observed, step - 1) > sizeAt(release, observed, step);
  return surplus ? enter(release, "shrink", "Shrinking the canary.", now) : nextStep(release, now);
}
