// The order of commands, which is the same for a Release and for a Campaign.

import type { CommandEntry } from "../../../contract/history.ts";
import { clip } from "../../../contract/problems.ts";
import type { Ending, Orders } from "../../../contract/release-status.ts";
import type { Received } from "../../../contract/requests.ts";
import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import { digest } from "../../kubernetes/values.ts";
import { MAX_REASON } from "../../model/origin.ts";
import { isPausedByUser, pauseCondition, removePause } from "../../model/pauses.ts";
import { type Reconciled, withStatus } from "../../model/release.ts";
import { beganBefore, CLOCK_SKEW, later } from "./timing.ts";

type Outcome = Pick<CommandEntry, "result" | "detail">;

/** Older ids are forgotten. By then the order of issue keeps a repeat from doing harm. */
const MAX_SEEN = 500;

export function order<T extends Reconciled>(object: T, changes: Orders): T {
  return withStatus(object, { orders: { ...object.status.orders, ...changes } });
}

export function commandEntry(command: Received, { result, detail }: Outcome, now: Instant): CommandEntry {
  const { id, action, issuedAt, actor, sender } = command;
  const reason = command.reason && clip(command.reason, MAX_REASON);
  return { type: "command", at: iso(now), id, action, issuedAt, actor, sender, reason, result, detail };
}

/** A refused command has had no effect, so it may be renewed and replayed under its id. */
export function withSeen<T extends Reconciled>(object: T, { id }: Received, { result }: Outcome): T {
  const seen = [...(object.status.orders.seen ?? []), digest(id, 16)].slice(-MAX_SEEN);
  return result === "refused" ? object : order(object, { seen });
}

/** Strictly, so that a tie goes to the safer command. */
export function issuedAfter(command: Received, time: string | undefined): boolean {
  return instant(command.issuedAt) > instant(time);
}

export function outranked({ status }: Reconciled, command: Received): boolean {
  return instant(status.orders.resumeIssuedAt) > instant(command.issuedAt);
}

export function noteResume<T extends Reconciled>(object: T, { issuedAt }: Received): T {
  return order(object, { resumeIssuedAt: later(object.status.orders.resumeIssuedAt, issuedAt) });
}

/** Ends the pauses that a RESUME may end. `earlier` are the orders from before it was noted. */
export function unpause<T extends Reconciled>(object: T, command: Received, earlier: Orders): T {
  const gap = pauseCondition(object, "ControlGap");
  const watched = gap && beganBefore(gap.startTime, command) ? removePause(object, "ControlGap") : object;
  if (!isPausedByUser(object) || !issuedAfter(command, earlier.pauseIssuedAt)) return watched;
  const commanded = instant(earlier.pauseIssuedAt) >= instant(earlier.resumeIssuedAt ?? iso(0));
  // A pause set by editing the spec has no time of issue, only the time that it was noticed.
  if (!commanded && !beganBefore(pauseCondition(object, "UserPause")?.startTime, command)) return watched;
  return order(removePause(watched, "UserPause"), { setPaused: false });
}

/** Whether a RESUME is newer than the abort. */
export function retries(command: Received, orders: Orders, ending: Ending): boolean {
  return issuedAfter(command, orders.abortIssuedAt) && (ending.commanded === true || beganBefore(ending.at, command));
}

/** Whether a PROMOTE was meant for the wait that began at `since`. */
export function endsWait(command: Received, orders: Orders, since: string): boolean {
  // Two people who promote one pause at once must not end the next one as well, so the second gets no allowance.
  const echo = instant(command.issuedAt) - instant(orders.promoteIssuedAt) <= CLOCK_SKEW;
  return echo ? issuedAfter(command, since) : beganBefore(since, command);
}

/** "Aborted by on-call: latency". */
export function commandedBy(deed: string, { actor, reason }: Received): string {
  return `${deed} by ${actor || "request"}${reason ? `: ${clip(reason, MAX_REASON)}` : "."}`;
}
