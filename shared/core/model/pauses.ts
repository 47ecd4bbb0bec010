import { SECOND } from "../../contract/duration.ts";
import type { PauseCondition, PauseReason } from "../../contract/release-status.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { type Reconciled, withStatus } from "./release.ts";
import { maxGap } from "./settings.ts";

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

/** A command's value counts from the moment it is recorded, a hop before it reaches the spec. */
export function isPausedByUser({ spec, status }: Reconciled): boolean {
  return status.orders.setPaused ?? spec.paused ?? false;
}

/** After a blind gap an ABORT may have been lost, so a person decides whether to go on. */
export function pauseAfterGap<T extends Reconciled>(release: T, now: Instant): T {
  const { lastObservedAt = iso(now), orders } = release.status;
  // A RESUME outranks any abort before it, so only the time since can hide one.
  const gap = now - Math.max(instant(lastObservedAt), instant(orders.resumeIssuedAt));
  // Queue delays come in whole seconds, so even a prompt hop can be one late.
  return gap > maxGap(release.spec) + SECOND ? addPause(release, "ControlGap", now) : release;
}
