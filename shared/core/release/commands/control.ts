import { BadInput } from "../../../contract/problems.ts";
import type { Received, ReleaseCommand } from "../../../contract/requests.ts";
import { reopenInconclusive, waiveInconclusive } from "../../analysis/runs.ts";
import { isDeleting } from "../../kubernetes/objects.ts";
import type { Instant } from "../../kubernetes/time.ts";
import { digest } from "../../kubernetes/values.ts";
import type { LiveTarget } from "../../model/observed.ts";
import { latestOf } from "../../model/origin.ts";
import { addPause, pauseCondition } from "../../model/pauses.ts";
import {
  currentStep,
  isAborting,
  isFinal,
  isPromoting,
  isWaiting,
  type Reconciled,
  type Release,
  type StoredRelease,
  withStatus,
} from "../../model/release.ts";
import { withHistoryEntry } from "../status/history.ts";
import { beginAbort, retry } from "../transitions.ts";
import { whyCampaignDecides } from "./membership.ts";
import {
  commandEntry,
  commandedBy,
  endsWait,
  issuedAfter,
  noteResume,
  order,
  outranked,
  retries,
  unpause,
  withSeen,
} from "./orders.ts";
import { rollBack } from "./rollback.ts";
import { beganBefore, checkTiming, later } from "./timing.ts";
import { applied, type CommandResult, ignored, refused } from "./verdict.ts";

type Command = Received<ReleaseCommand>;

export function hasSeen({ status }: Reconciled, id: string): boolean {
  return status.orders.seen?.includes(digest(id, 16)) ?? false;
}

/**
 * Judges a command that has not been seen before, and writes it into the history. `releases` are the target's, and
 * only a ROLLBACK needs `live`.
 */
export function control(
  release: Release,
  command: Command,
  releases: readonly StoredRelease[],
  now: Instant,
  live: LiveTarget = {},
): CommandResult {
  const verdict = judge(release, command, releases, now, live);
  const { decision } = verdict;
  const recorded = withHistoryEntry({ ...release, status: decision.status }, commandEntry(command, verdict, now));
  const { status } = withSeen(recorded, command, verdict);
  return { ...verdict, decision: { ...decision, status } };
}

function judge(
  release: Release,
  command: Command,
  releases: readonly StoredRelease[],
  now: Instant,
  live: LiveTarget,
): CommandResult {
  try {
    checkTiming(command, now);
    const campaigns = whyCampaignDecides(release, command);
    if (campaigns) return refused(release, campaigns);
    switch (command.action) {
      case "PAUSE":
        return pause(release, command, now);
      case "RESUME":
        return resume(release, command, releases, now);
      case "PROMOTE":
        return promote(release, command);
      case "ABORT":
        return abort(release, command, now);
      case "ROLLBACK":
        return rollBack(release, command, releases, live);
    }
  } catch (error) {
    if (error instanceof BadInput) return refused(release, error.message);
    throw error;
  }
}

function pause(release: Release, command: Command, now: Instant): CommandResult {
  const { ending, orders, phase } = release.status;
  if (outranked(release, command)) return ignored(release, "a newer RESUME outranks it");
  if (ending && ending.phase !== "Aborted") return ignored(release, `the Release is ${phase}`);
  const paused = order(release, { setPaused: true, pauseIssuedAt: later(orders.pauseIssuedAt, command.issuedAt) });
  if (ending) return applied(paused, "it will hold if it is retried");
  if (isPromoting(release)) return applied(paused, "a promotion that has begun goes on; ABORT undoes it");
  return applied(addPause(paused, "UserPause", now));
}

function resume(current: Release, command: Command, releases: readonly StoredRelease[], now: Instant): CommandResult {
  const { ending, orders, phase } = current.status;
  if (ending && ending.phase !== "Aborted") return ignored(current, `the Release is ${phase}`);
  const noted = noteResume(current, command);
  const release = unpause(remeasure(noted, command, now), command, orders);
  if (!ending) return release === noted ? ignored(noted, "no pause that it could end had begun") : applied(release);
  if (!retries(command, orders, ending)) return ignored(release, "the abort is newer");
  const latest = latestOf(releases);
  if (latest && latest.metadata.uid !== release.metadata.uid) {
    return refused(current, `Release ${latest.metadata.name} is the target's latest now; start a new Release instead`);
  }
  if (isDeleting(release)) return refused(current, "the Release is being deleted");
  if (isFinal(release)) return applied(retry(release, now));
  return applied(order(release, { retry: true }), "it is retried once the abort has finished");
}

function remeasure(release: Release, command: Command, now: Instant): Release {
  const pause = pauseCondition(release, "InconclusiveAnalysis");
  return pause && beganBefore(pause.startTime, command) ? reopenInconclusive(release, now) : release;
}

function promote(release: Release, command: Command): CommandResult {
  const { stageSince, step, orders, phase, ending } = release.status;
  if (isAborting(release)) return refused(release, `the Release is ${phase}, and an abort wins; RESUME retries it`);
  if (ending || isPromoting(release)) return ignored(release, `the Release is ${phase} already`);
  if (!issuedAfter(command, orders.abortIssuedAt)) return ignored(release, "it was meant for an earlier attempt");
  if (command.step !== undefined && command.step !== step) {
    return ignored(release, `it is for step ${command.step}, and the Release is at ${step ?? "none yet"}`);
  }
  const { policy, enforced } = release.status.resolution ?? {};
  if (enforced && (command.full || skipsStep(release))) {
    return refused(release, `ReleasePolicy ${policy} is enforced, so PROMOTE ends only a pause that has no duration`);
  }
  if (command.full) return applied(order(release, { full: true }));
  const inconclusive = pauseCondition(release, "InconclusiveAnalysis");
  if (!inconclusive && (!isWaiting(release) || orders.pass === step))
    return ignored(release, "no pause or analysis holds");
  const since = inconclusive && currentStep(release)?.kind !== "analysis" ? inconclusive.startTime : stageSince;
  if (!endsWait(command, orders, since)) return ignored(release, "this pause began after it was issued");
  const promoted = order(release, { promoteIssuedAt: command.issuedAt });
  // An inconclusive metric is all that it waives: the others are still measured, and a pause step still holds.
  if (inconclusive && beganBefore(inconclusive.startTime, command)) return applied(waiveInconclusive(promoted));
  return applied(order(promoted, { pass: step }));
}

/** Whether a PROMOTE now would cut short something that is not waiting for one. */
function skipsStep(release: Release): boolean {
  const step = currentStep(release);
  const awaited = step?.kind === "pause" && step.duration === undefined;
  return pauseCondition(release, "InconclusiveAnalysis") !== undefined || (isWaiting(release) && !awaited);
}

function abort(release: Release, command: Command, now: Instant): CommandResult {
  const { phase, orders, ending } = release.status;
  const { name } = release.metadata;
  if (phase === "Succeeded")
    return refused(release, `Release ${name} has succeeded; to go back, send ROLLBACK (baton rollback ${name})`);
  if (outranked(release, command) && !isAborting(release)) return ignored(release, "a newer RESUME outranks it");
  const noted = order(release, { abortIssuedAt: later(orders.abortIssuedAt, command.issuedAt) });
  if (ending && isAborting(release)) {
    const again = orders.retry && !outranked(release, command);
    if (again) return applied(order(noted, { retry: undefined }), "it will not be retried");
    if (ending.successor && !isFinal(release))
      return applied(withStatus(noted, { ending: { ...ending, phase: "Aborted", successor: undefined } }));
    return ignored(noted, `the Release is ${phase} already`);
  }
  const reason = commandedBy("Aborted", command);
  return applied(beginAbort(noted, { phase: "Aborted", reason, commanded: true }, now));
}
