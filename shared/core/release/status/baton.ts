import { MINUTE, SECOND } from "../../../contract/duration.ts";
import type { Baton } from "../../../contract/release-status.ts";
import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import { same } from "../../kubernetes/values.ts";
import type { Decision } from "../../model/decision.ts";
import { isAborting, type Reconciled, withStatus } from "../../model/release.ts";

const LONGEST_POLL = 30 * SECOND;
const LONGEST_DELAY = MINUTE;

/** The most that an engine may ask for between two polls of a pause. */
export const LONGEST_PAUSE_POLL = 4 * MINUTE;

/** A watch keeps a function running, so a wait that drags on goes back to polls. */
const WATCHED_FOR = 2 * MINUTE;
/** The status is brought up to date only between watches, so the first is short. */
const FIRST_WATCH = 5 * SECOND;
const LONGEST_WATCH = 10 * SECOND;

/** Lambda's own loop detection has to be off for Baton to work at all, so Baton brakes by itself. */
const FREE_HOPS = 10;

export interface Pace {
  readonly next: Decision["next"];
  /** Whether this hop made progress. */
  readonly moved: boolean;
  /** When the present wait began: polls thin out as it grows. */
  readonly since: Instant;
  readonly longestPoll?: number;
}

export function passBaton(previous: Baton, holder: Baton["holder"], pace: Pace, now: Instant): Baton {
  const seq = previous.seq + 1;
  if (!holder) return { seq };
  const { next, moved, since, longestPoll = LONGEST_POLL } = pace;
  const usual = Math.min((now - since) / 5, LONGEST_POLL);
  const poll = (least = 0): number => Math.max(SECOND, wholeSeconds(Math.min(Math.max(usual, least), longestPoll)));
  const due = next === "now" ? now : Math.min(next.by, now + poll(next.every));
  if (moved || due > now) return { seq, holder, dueAt: iso(Math.max(due, now)) };
  const burst = (previous.burst ?? 0) + 1;
  const brake = burst <= FREE_HOPS ? 0 : Math.min(LONGEST_DELAY, 2 ** (burst - FREE_HOPS - 1) * SECOND);
  return { seq, holder, dueAt: iso(now + brake), burst };
}

/** Has the holder watch what it waits on, in place of the next poll. That poll stays, for when it cannot. */
export function withWatch(baton: Baton, pace: Pace, now: Instant): Baton {
  const { next, since, longestPoll = LONGEST_WATCH } = pace;
  if (next === "now" || !next.on || now - since >= WATCHED_FOR) return baton;
  const length = Math.min(now - since < SECOND ? FIRST_WATCH : LONGEST_WATCH, longestPoll, next.by - now);
  return length < SECOND ? baton : { ...baton, watch: { on: next.on, until: iso(now + wholeSeconds(length)) } };
}

function wholeSeconds(milliseconds: number): number {
  return Math.floor(milliseconds / SECOND) * SECOND;
}

export function isDue({ status: { baton } }: Reconciled, now: Instant): boolean {
  return baton.holder !== undefined && instant(baton.dueAt) <= now;
}

/** Rounded up, so that a message never comes before its time. */
export function delaySeconds({ holder, dueAt, resent }: Baton, now: Instant): number {
  const longest = holder === "evaluate-pause" && !resent ? LONGEST_PAUSE_POLL : LONGEST_DELAY;
  return Math.ceil(Math.min(longest, Math.max(0, instant(dueAt) - now)) / SECOND);
}

/** Whether the sweep should take the baton for lost. One that was never sent is lost from the start. */
export function isBatonLost({ seq, holder, dueAt, watch, unsent }: Baton, now: Instant): boolean {
  const late = now - Math.max(instant(dueAt), instant(watch?.until));
  return holder !== undefined && (seq === 0 || unsent === true || late >= 5 * SECOND);
}

/** The same baton, noted as sent again. It is not due for longer each time. */
export function resentBaton(baton: Baton, now: Instant): Baton {
  const resent = baton.resent ?? 0;
  return {
    ...baton,
    unsent: undefined,
    resent: resent + 1,
    dueAt: iso(now + Math.min(5 * MINUTE, 15 * SECOND * 2 ** resent)),
  };
}

/** The status after a command, given the kind's `compute`. A command is no hot loop, so its baton is due at once. */
export function computeCommandStatus<T extends Reconciled>(before: T, compute: (before: T) => T): T {
  const { baton } = before.status;
  const computed = compute(withStatus(before, { baton: { ...baton, burst: undefined } }));
  return leavesAbortAlone(before, computed) ? withStatus(computed, { baton }) : computed;
}

/** A command that changes nothing of an abort must not take the baton: the abort's own message stays current. */
function leavesAbortAlone(before: Reconciled, { status }: Reconciled): boolean {
  return isAborting(before) && status.stage === before.status.stage && same(status.ending, before.status.ending);
}
