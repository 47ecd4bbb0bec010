import { formatDuration } from "../../contract/duration.ts";
import { isBlocking } from "../analysis/metric.ts";
import { type Instant, instant } from "../kubernetes/time.ts";
import { addPause, isPausedByUser, pauseCondition, removePause } from "../model/pauses.ts";
import { type Release, withStatus } from "../model/release.ts";
import { maxGap } from "../model/settings.ts";
import { suggested } from "../model/suggestions.ts";
import { closure } from "../model/windows.ts";

/** Ends the pause that belongs to the current step, and none that holds the whole Release. */
export function removeStepPause(release: Release): Release {
  return removePause(release, "CanaryPauseStep", "BlueGreenPause", "PromotionHold");
}

/** Brings the pauses that follow from the spec up to date: the user's, and the windows'. */
export function syncPauses(current: Release, now: Instant): Release {
  const release = isPausedByUser(current) ? addPause(current, "UserPause", now) : removePause(current, "UserPause");
  const { closure: known, claim } = release.status;
  // Once claimed the windows cannot change, so a closure need not be worked out again before its end.
  const closed = claim && now < instant(known?.until) ? known : closure(release.spec.windows, now);
  if (closed) return addPause(withStatus(release, { closure: closed }), "OutsideWindow", now);
  return known ? removePause(withStatus(release, { closure: undefined }), "OutsideWindow") : release;
}

/** Why the Release may not go further than it is, whatever its step says. */
export function pauseMessage(release: Release): string | undefined {
  const resume = `Go on with: ${suggested("resume", release)}`;
  if (pauseCondition(release, "ControlGap")) {
    const gap = formatDuration(maxGap(release.spec));
    return `Paused: nothing watched this Release for over ${gap}, so an abort may have been lost. ${resume}`;
  }
  if (pauseCondition(release, "InconclusiveAnalysis")) return inconclusiveReason(release);
  return pauseCondition(release, "UserPause") ? `Paused by request. ${resume}` : release.status.closure?.why;
}

function inconclusiveReason(release: Release): string {
  const { status } = release;
  const metrics = [status.analysis, status.background].flatMap((analysis) => analysis?.metrics ?? []);
  const metric = metrics.find(isBlocking);
  const waiver = status.resolution?.enforced ? "" : `. Or go on without it: ${suggested("promote", release)}`;
  const ways = `Measure again with: ${suggested("resume", release)}${waiver}`;
  return `Paused: metric ${metric?.name} is inconclusive (${metric?.detail}). ${ways}`;
}
