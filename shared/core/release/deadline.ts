import { formatDuration } from "../../contract/duration.ts";
import { sentences } from "../../contract/problems.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { type Decision, type WaitReason, wait } from "../model/decision.ts";
import { isWaiting, type Release, withStatus } from "../model/release.ts";
import { progressDeadline } from "../model/settings.ts";
import { pauseMessage } from "./pauses.ts";
import { abort } from "./transitions.ts";

/** A step's clock stops while the Release is held. A canary that goes bad after it was ready gets no such grace. */
function clockStopper(release: Release): string | undefined {
  return isWaiting(release) ? undefined : pauseMessage(release);
}

function stuckSince(release: Release, now: Instant): Instant {
  const { stuck, lastObservedAt } = release.status;
  if (!stuck) return now;
  const stopped = clockStopper(release) !== undefined;
  return instant(stuck.since) + (stopped ? Math.max(0, now - instant(lastObservedAt)) : 0);
}

/** For a hop that observes but does not wait, so that the time it covers is not counted either. */
export function discountPausedTime(release: Release, now: Instant): Release {
  const { stuck } = release.status;
  return stuck ? withStatus(release, { stuck: { ...stuck, since: iso(stuckSince(release, now)) } }) : release;
}

export function isOverdue(release: Release, now: Instant): boolean {
  return now - stuckSince(release, now) >= progressDeadline(release.spec);
}

/** Only a new best counts, so that pods which come and go cannot put the deadline off for ever. */
function afterProgress(release: Release, { progress = 0 }: WaitReason): Release {
  const { best = Number.POSITIVE_INFINITY } = release.status.stuck ?? {};
  return progress > best ? withStatus(release, { stuck: undefined }) : release;
}

/** Waits for something that ought to happen, for as long as it takes. Past the deadline the Release is Stalled. */
export function waitOrStall(current: Release, reason: WaitReason, now: Instant): Decision {
  const { why, on, progress } = reason;
  const release = afterProgress(current, reason);
  const best = release.status.stuck?.best ?? progress;
  const since = stuckSince(release, now);
  const overdue = isOverdue(release, now) || undefined;
  // With the clock stopped only the hold's end can end this wait, so the message has to name both.
  const message = sentences(why, clockStopper(release));
  const decision = wait(release, message, overdue ? undefined : since + progressDeadline(release.spec), on);
  return { ...decision, status: { ...decision.status, stuck: { since: iso(since), overdue, best } } };
}

/** Waits for something that ought to happen, and aborts if it has not by the deadline. */
export function waitOrAbort(release: Release, lag: WaitReason, now: Instant): Decision {
  if (!isOverdue(afterProgress(release, lag), now)) return waitOrStall(release, lag, now);
  return abort(release, `No progress in ${formatDuration(progressDeadline(release.spec))}. ${lag.why}`, now);
}

/** The cluster said no to a read or a write, and would say so again. */
export function afterRefusal(release: Release, refusal: string, now: Instant): Decision {
  const why = `The cluster refused: ${refusal}`;
  const canTurnBack = !release.status.claim?.promoting && !release.status.ending;
  const decision = (canTurnBack ? waitOrAbort : waitOrStall)(release, { why }, now);
  const { stuck } = decision.status;
  return { ...decision, status: { ...decision.status, stuck: stuck && { ...stuck, refused: true } } };
}
