import { type Instant, instant } from "../../kubernetes/time.ts";
import { after, type Decision, enter, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { isInPlace, type Release } from "../../model/release.ts";
import { drainTime } from "../../model/settings.ts";
import { type Edit, effectsOf } from "../../ownership/edits.ts";

/** Someone undid the withdrawal, so requests may have reached the canary again, and the drain starts over. */
export function withdrawAgain(release: Release, _: Observed, now: Instant, edits: readonly Edit[]): Decision {
  return after(effectsOf(edits), enter(release, "withdraw", release.status.message, now));
}

export function awaitDrain(release: Release, observed: Observed, now: Instant): Decision {
  const end = instant(release.status.stageSince) + drainTime(release.spec);
  if (now < end && !observed.namespaceTerminating) return wait(release, release.status.message, end);
  return toRemoval(release, now);
}

export function toRemoval(release: Release, now: Instant): Decision {
  return enter(release, "remove", isInPlace(release.status.claim) ? "Cleaning up." : "Removing the canary.", now);
}
