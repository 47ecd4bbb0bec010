import { type Instant, instant } from "../../kubernetes/time.ts";
import { type Decision, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { isInPlace, type Release } from "../../model/release.ts";
import { drainTime } from "../../model/settings.ts";
import type { Edit } from "../../ownership/edits.ts";
import { sidesOf } from "../../targets/index.ts";
import { waitOrAbort } from "../deadline.ts";
import { wasSteered } from "../desired-state.ts";
import { awaitCanary } from "../readiness.ts";
import { nextStep } from "../transitions.ts";
import { editsForStep } from "./step.ts";

/** When pods that the current step has no more use for may go. */
function shrinkAt(release: Release): Instant {
  return instant(release.status.stageSince) + (wasSteered(release) ? drainTime(release.spec) : 0);
}

export function shrinkEdits(release: Release, observed: Observed, now: Instant): Edit[] {
  return editsForStep(release, observed, now < shrinkAt(release));
}

export function awaitShrinking(release: Release, observed: Observed, now: Instant): Decision {
  if (now < shrinkAt(release)) return wait(release, "Draining before the canary shrinks.", shrinkAt(release));
  const { current = 0, desired = 0 } = sidesOf(release, observed).canary ?? {};
  if (current > desired && !isInPlace(release.status.claim))
    return waitOrAbort(release, { why: "Shrinking the canary.", on: "canary" }, now);
  return awaitCanary(release, observed, now) ?? nextStep(release, now);
}
