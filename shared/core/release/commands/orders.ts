// The rules for commands that a Release and a Campaign share. `status.orders` records when each was last issued.

import type { CommandEntry } from "../../../contract/history.ts";
import { BadInput, clip } from "../../../contract/problems.ts";
import type { Orders } from "../../../contract/release-status.ts";
import type { CampaignCommand, Received, ReleaseCommand } from "../../../contract/requests.ts";
import { isDeleting } from "../../kubernetes/objects.ts";
import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import { digest } from "../../kubernetes/values.ts";
import { MAX_REASON } from "../../model/origin.ts";
import { isPausedByUser, pauseCondition, removePause } from "../../model/pauses.ts";
import { isAborting, isFinal, isPromoting, type Reconciled, withStatus } from "../../model/release.ts";
import { applied, type CommandResult, ignored, refused } from "./result.ts";
import { beganBefore, CLOCK_SKEW, checkTiming, later } from "./timing.ts";

export type Command = Received<ReleaseCommand | CampaignCommand>;
type Outcome = Pick<CommandEntry, "result">;

/** Older ids are forgotten. By then the order of issue keeps a repeat from doing harm. */
const MAX_SEEN = 500;

export function withOrders<T extends Reconciled>(object: T, changes: Orders): T {
  return withStatus(object, { orders: { ...object.status.orders, ...changes } });
}

export function hasSeen({ status }: Reconciled, id: string): boolean {
  return status.orders.seen?.includes(digest(id, 16)) ?? false;
}

/** Decides on a command that has not been seen before, and records the result in the history. BadInput refuses it. */
export function recordCommand<T extends Reconciled>(
  object: T,
  command: Received,
  now: Instant,
  withEntry: (object: T, entry: CommandEntry) => T,
  decide: () => CommandResult<T>,
): CommandResult<T> {
  let outcome: CommandResult<T>;
  try {
    checkTiming(command, now);
    outcome = decide();
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    outcome = refused(object, error.message);
  }
  const { id, action, issuedAt, actor, sender } = command;
  const { result, detail } = outcome;
  const reason = command.reason && clip(command.reason, MAX_REASON);
  const entry = { type: "command", at: iso(now), id, action, issuedAt, actor, sender, reason, result, detail } as const;
  return { ...outcome, object: withSeen(withEntry(outcome.object, entry), command, outcome) };
}

/** A refused command has had no effect, so it may be renewed and replayed under its id. */
export function withSeen<T extends Reconciled>(object: T, { id }: Received, { result }: Outcome): T {
  const seen = [...(object.status.orders.seen ?? []), digest(id, 16)].slice(-MAX_SEEN);
  return result === "refused" ? object : withOrders(object, { seen });
}

/** Strictly, so that a tie goes to the safer command. */
function issuedAfter(command: Received, time: string | undefined): boolean {
  return instant(command.issuedAt) > instant(time);
}

export function outranked({ status }: Reconciled, command: Received): boolean {
  return instant(status.orders.resumeIssuedAt) > instant(command.issuedAt);
}

export function recordAbort<T extends Reconciled>(object: T, { issuedAt }: Received): T {
  return withOrders(object, { abortIssuedAt: later(object.status.orders.abortIssuedAt, issuedAt) });
}

export function pause<T extends Reconciled>(object: T, command: Received): CommandResult<T> {
  const { ending, orders, phase } = object.status;
  if (outranked(object, command)) return ignored(object, "a newer RESUME outranks it");
  if (ending && ending.phase !== "Aborted") return ignored(object, `the ${object.kind} is ${phase}`);
  const paused = withOrders(object, { setPaused: true, pauseIssuedAt: later(orders.pauseIssuedAt, command.issuedAt) });
  return applied(paused, ending && "it will hold if it is retried");
}

interface Resumable<T> {
  /** Has the inconclusive metrics measured again. */
  remeasure(object: T): T;
  /** Begins a new attempt after an abort. */
  retry(object: T): T;
  readonly whyNoRetry?: string;
}

export function resume<T extends Reconciled>(current: T, command: Received, how: Resumable<T>): CommandResult<T> {
  const { ending, orders, phase } = current.status;
  if (ending && ending.phase !== "Aborted") return ignored(current, `the ${current.kind} is ${phase}`);
  const noted = withOrders(current, { resumeIssuedAt: later(orders.resumeIssuedAt, command.issuedAt) });
  const object = unpause(wasInconclusive(noted, command) ? how.remeasure(noted) : noted, command, orders);
  if (!ending) return object === noted ? ignored(noted, "no pause that it could end had begun") : applied(object);
  const newer = issuedAfter(command, orders.abortIssuedAt) && (ending.commanded || beganBefore(ending.at, command));
  if (!newer) return ignored(object, "the abort is newer");
  if (how.whyNoRetry) return refused(current, how.whyNoRetry);
  if (isDeleting(object)) return refused(current, `the ${current.kind} is being deleted`);
  if (isFinal(object)) return applied(how.retry(object));
  return applied(withOrders(object, { retry: true }), "it is retried once the abort has finished");
}

/** Whether an inconclusive analysis had paused the object by the time that the command was issued. */
function wasInconclusive(object: Reconciled, command: Received): boolean {
  const inconclusive = pauseCondition(object, "InconclusiveAnalysis");
  return inconclusive !== undefined && beganBefore(inconclusive.startTime, command);
}

/** Ends the pauses that a RESUME may end. `earlier` are the orders from before it was noted. */
function unpause<T extends Reconciled>(object: T, command: Received, earlier: Orders): T {
  const gap = pauseCondition(object, "ControlGap");
  const watched = gap && beganBefore(gap.startTime, command) ? removePause(object, "ControlGap") : object;
  if (!isPausedByUser(object) || !issuedAfter(command, earlier.pauseIssuedAt)) return watched;
  const commanded = instant(earlier.pauseIssuedAt) >= instant(earlier.resumeIssuedAt ?? iso(0));
  // A pause set by editing the spec has no time of issue, only the time that it was noticed.
  if (!commanded && !beganBefore(pauseCondition(object, "UserPause")?.startTime, command)) return watched;
  return withOrders(removePause(watched, "UserPause"), { setPaused: false });
}

/** The result of a PROMOTE that comes too late, or is for another attempt or step. Undefined for any other. */
export function misplacedPromote<T extends Reconciled>(object: T, command: Command): CommandResult<T> | undefined {
  const { step, orders, phase, ending } = object.status;
  const subject = `the ${object.kind}`;
  if (isAborting(object)) return refused(object, `${subject} is ${phase}, and an abort wins; RESUME retries it`);
  if (ending || isPromoting(object)) return ignored(object, `${subject} is ${phase} already`);
  if (!issuedAfter(command, orders.abortIssuedAt)) return ignored(object, "it was meant for an earlier attempt");
  if (command.step === undefined || command.step === step) return undefined;
  // A request and the status count from 0, and people from 1.
  const unit = object.kind === "Campaign" ? "wave" : "step";
  const place = step === undefined ? `has begun no ${unit} yet` : `is at ${unit} ${step + 1}`;
  return ignored(object, `it is for ${unit} ${command.step + 1}, and ${subject} ${place}`);
}

/** Has a PROMOTE end the wait that began at `since`, if it was meant for that one. */
export function endWait<T extends Reconciled>(
  object: T,
  command: Received,
  since: string,
  waiveInconclusive: (object: T) => T,
): CommandResult<T> {
  const { orders, step } = object.status;
  // Two people who promote one pause at once must not end the next one as well, so the second gets no allowance.
  const echo = instant(command.issuedAt) - instant(orders.promoteIssuedAt) <= CLOCK_SKEW;
  const meant = echo ? issuedAfter(command, since) : beganBefore(since, command);
  if (!meant) return ignored(object, "this pause began after it was issued");
  const promoted = withOrders(object, { promoteIssuedAt: command.issuedAt });
  // An inconclusive metric is all that it waives: the others are still measured, and a pause step or bake goes on.
  return applied(wasInconclusive(object, command) ? waiveInconclusive(promoted) : withOrders(promoted, { pass: step }));
}

/** "Aborted by on-call: latency". */
export function commandedBy(verb: string, { actor, reason }: Received): string {
  return `${verb} by ${actor || "request"}${reason ? `: ${clip(reason, MAX_REASON)}` : "."}`;
}
