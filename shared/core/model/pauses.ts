import { formatDuration, SECOND } from "../../contract/duration.ts";
import type { PauseCondition, PauseReason } from "../../contract/release-status.ts";
import { isBlocking } from "../analysis/metric.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { type Reconciled, type Release, withStatus } from "./release.ts";
import { maxGap } from "./settings.ts";
import { closure } from "./windows.ts";

export function pauseCondition({ status }: Reconciled, reason: PauseReason): PauseCondition | undefined {
  return status.pauseConditions.find((each) => each.reason === reason);
}

/** A condition that already holds keeps its start time. */
export function addPause<T extends Reconciled>(release: T, reason: PauseReason, start: Instant): T {
  if (pauseCondition(release, reason)) return release;
  return withStatus(release, {
    pauseConditions: [...release.status.pauseConditions, { reason, startTime: iso(start) }],
  });
}

export function removePause<T extends Reconciled>(release: T, ...reasons: readonly PauseReason[]): T {
  const pauseConditions = release.status.pauseConditions.filter(({ reason }) => !reasons.includes(reason));
  return pauseConditions.length === release.status.pauseConditions.length
    ? release
    : withStatus(release, { pauseConditions });
}

/** Ends the pause that belongs to the current step, and none that holds the whole Release. */
export function removeStepPause(release: Release): Release {
  return removePause(release, "CanaryPauseStep", "BlueGreenPause", "PromotionHold");
}

/** A command's value counts from the moment it is recorded, a hop before it reaches the spec. */
export function isPausedByUser({ spec, status }: Reconciled): boolean {
  return status.orders.setPaused ?? spec.paused ?? false;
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

/** After a blind gap an ABORT may have been lost, so a person decides whether to go on. */
export function pauseAfterGap<T extends Reconciled>(release: T, now: Instant): T {
  const { lastObservedAt = iso(now), orders } = release.status;
  // A RESUME outranks any abort before it, so only the time since can hide one.
  const gap = now - Math.max(instant(lastObservedAt), instant(orders.resumeIssuedAt));
  // Queue delays come in whole seconds, so even a prompt hop can be one late.
  return gap > maxGap(release.spec) + SECOND ? addPause(release, "ControlGap", now) : release;
}

/** Why the Release may not go further than it is, whatever its step says. */
export function pauseMessage(release: Release): string | undefined {
  const resume = `Go on with: baton resume ${release.metadata.name}`;
  if (pauseCondition(release, "ControlGap")) {
    const gap = formatDuration(maxGap(release.spec));
    return `Paused: nothing watched this Release for over ${gap}, so an abort may have been lost. ${resume}`;
  }
  if (pauseCondition(release, "InconclusiveAnalysis")) return inconclusiveReason(release);
  return pauseCondition(release, "UserPause") ? `Paused by request. ${resume}` : release.status.closure?.why;
}

function inconclusiveReason({ metadata: { name }, status }: Release): string {
  const metrics = [status.analysis, status.background].flatMap((analysis) => analysis?.metrics ?? []);
  const metric = metrics.find(isBlocking);
  const waiver = status.resolution?.enforced ? "" : `. Or go on without it: baton promote ${name}`;
  const ways = `Measure again with: baton resume ${name}${waiver}`;
  return `Paused: metric ${metric?.name} is inconclusive (${metric?.detail}). ${ways}`;
}
