import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import { type Decide, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { pauseMessage } from "../../model/pauses.ts";
import type { Release } from "../../model/release.ts";
import { stepsOf } from "../../model/steps.ts";
import { awaitCanary, withUpkeep } from "../stepping.ts";
import { nextStep } from "../transitions.ts";

export const evaluatePause: Decide<Observed> = withUpkeep((release, observed, now) => {
  const unready = awaitCanary(release, observed, now);
  if (unready) return unready;
  const end = pauseEnd(release);
  const promoted = release.status.orders.pass === release.status.step;
  if (promoted || (end !== undefined && now >= end)) return nextStep(release, now);
  const waiting =
    end === undefined
      ? `Paused until promoted. Go on with: baton promote ${release.metadata.name}`
      : `Waiting until ${iso(end)}.`;
  return wait(release, pauseMessage(release) ?? waiting, end);
});

/** When the current step's pause ends by itself, if it is a timed one. */
export function pauseEnd({ spec, status }: Release): Instant | undefined {
  const step = stepsOf(spec)[status.step ?? -1];
  if (status.stage !== "pause" || step?.kind !== "pause" || step.duration === undefined) return undefined;
  return instant(status.stageSince) + step.duration;
}
