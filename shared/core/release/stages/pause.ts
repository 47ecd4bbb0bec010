import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import { type Decision, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { currentStep, isPassed, type Release } from "../../model/release.ts";
import { suggested } from "../../model/suggestions.ts";
import { pauseMessage } from "../pauses.ts";
import { awaitCanary } from "../readiness.ts";
import { nextStep } from "../transitions.ts";

export function awaitPauseEnd(release: Release, observed: Observed, now: Instant): Decision {
  const unready = awaitCanary(release, observed, now);
  if (unready) return unready;
  const end = pauseEnd(release);
  if (isPassed(release) || (end !== undefined && now >= end)) return nextStep(release, now);
  const waiting =
    end === undefined
      ? `Paused until promoted. Go on with: ${suggested("promote", release)}`
      : `Waiting until ${iso(end)}.`;
  return wait(release, pauseMessage(release) ?? waiting, end);
}

/** When the current step's pause ends by itself, if it is a timed one. */
export function pauseEnd(release: Release): Instant | undefined {
  const step = currentStep(release);
  return step?.kind === "pause" && step.duration !== undefined
    ? instant(release.status.stageSince) + step.duration
    : undefined;
}
