import { formatDuration, HOUR, SECOND } from "../../../contract/duration.ts";
import { badField } from "../../../contract/problems.ts";
import type { Action, Received } from "../../../contract/requests.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";

/** Covers a sender whose clock is a little slow, or who writes whole seconds. */
export const CLOCK_SKEW = 2 * SECOND;

const FUTURE_LIMIT = 30 * SECOND;
const LIFETIME = HOUR;

/** Commands that make a Release safer never expire. */
export function neverExpires(action: Action): boolean {
  return action === "PAUSE" || action === "ABORT";
}

/** The time that orders a command. A clock that is far ahead neither blocks an abort nor puts it out of a RESUME's reach. */
export function timeOfIssue(action: Action, stated: Instant, sent: Instant): Instant {
  return neverExpires(action) && stated - sent > FUTURE_LIMIT ? sent : stated;
}

export function checkTiming({ action, issuedAt }: Received, now: Instant): void {
  const age = now - instant(issuedAt);
  if (-age > FUTURE_LIMIT) {
    throw badField(
      "issuedAt",
      `${issuedAt} is ${formatDuration(-age)} in the future; check the sender's clock and zone`,
    );
  }
  if (age > LIFETIME && !neverExpires(action)) {
    const fix = "send it anew, or use: baton dlq replay --renew";
    throw badField("issuedAt", `this ${action} was issued ${formatDuration(age)} ago and expired after 1h; ${fix}`);
  }
}

/** Whether something that the engine timed had begun when the command was issued. */
export function beganBefore(time: string | undefined, { issuedAt }: Pick<Received, "issuedAt">): boolean {
  return instant(time) <= instant(issuedAt) + CLOCK_SKEW;
}

/** The later of two times, as it was written. */
export function later(a: string | undefined, b: string): string {
  return a !== undefined && instant(a) >= instant(b) ? a : b;
}
