import type { Received, ReleaseCommand } from "../../../contract/requests.ts";
import { reopenInconclusive, waiveInconclusive } from "../../analysis/runs.ts";
import type { Instant } from "../../kubernetes/time.ts";
import type { LiveTarget } from "../../model/observed.ts";
import { latestOf } from "../../model/origin.ts";
import { addPause, pauseCondition } from "../../model/pauses.ts";
import {
  currentStep,
  isAborting,
  isFinal,
  isPromoting,
  isWaiting,
  type Release,
  type StoredRelease,
  withStatus,
} from "../../model/release.ts";
import { suggested } from "../../model/suggestions.ts";
import { withHistoryEntry } from "../status/history.ts";
import { beginAbort, retry } from "../transitions.ts";
import { whyCampaignDecides } from "./membership.ts";
import {
  commandedBy,
  endWait,
  misplacedPromote,
  outranked,
  pause,
  recordAbort,
  recordCommand,
  resume,
  withOrders,
} from "./orders.ts";
import { applied, type CommandResult, ignored, refused } from "./result.ts";
import { rollBack } from "./rollback.ts";

type Command = Received<ReleaseCommand>;
type Result = CommandResult<Release>;

/** Decides on a command that has not been seen before. `releases` are the target's; only a ROLLBACK needs `live`. */
export function control(
  release: Release,
  command: Command,
  releases: readonly StoredRelease[],
  now: Instant,
  live: LiveTarget = {},
): Result {
  return recordCommand(release, command, now, withHistoryEntry, () => {
    const campaigns = whyCampaignDecides(release, command);
    if (campaigns) return refused(release, campaigns);
    switch (command.action) {
      case "PAUSE":
        return pauseRelease(release, command, now);
      case "RESUME":
        return resume(release, command, {
          remeasure: (each) => reopenInconclusive(each, now),
          retry: (each) => withStatus(each, retry(each, now).status),
          whyNoRetry: whyNotLatest(release, releases),
        });
      case "PROMOTE":
        return misplacedPromote(release, command) ?? promote(release, command);
      case "ABORT":
        return abort(release, command, now);
      case "ROLLBACK":
        return rollBack(release, command, releases, live);
    }
  });
}

function pauseRelease(release: Release, command: Command, now: Instant): Result {
  const paused = pause(release, command);
  if (paused.result !== "applied" || release.status.ending) return paused;
  if (isPromoting(release)) return applied(paused.object, "a promotion that has begun goes on; ABORT undoes it");
  return applied(addPause(paused.object, "UserPause", now));
}

function whyNotLatest({ metadata }: Release, releases: readonly StoredRelease[]): string | undefined {
  const latest = latestOf(releases)?.metadata;
  if (!latest || latest.uid === metadata.uid) return undefined;
  return `Release ${latest.name} is the target's latest now; start a new Release instead`;
}

function promote(release: Release, command: Command): Result {
  const { stageSince, step, orders } = release.status;
  const { policy, enforced } = release.status.resolution ?? {};
  if (enforced && (command.full || skipsStep(release))) {
    return refused(release, `ReleasePolicy ${policy} is enforced, so PROMOTE ends only a pause that has no duration`);
  }
  if (command.full) return applied(withOrders(release, { full: true }));
  const inconclusive = pauseCondition(release, "InconclusiveAnalysis");
  if (!inconclusive && (!isWaiting(release) || orders.pass === step))
    return ignored(release, "no pause or analysis holds");
  const since = inconclusive && currentStep(release)?.kind !== "analysis" ? inconclusive.startTime : stageSince;
  return endWait(release, command, since, waiveInconclusive);
}

/** Whether a PROMOTE now would cut short something that is not waiting for one. */
function skipsStep(release: Release): boolean {
  const step = currentStep(release);
  const awaited = step?.kind === "pause" && step.duration === undefined;
  return pauseCondition(release, "InconclusiveAnalysis") !== undefined || (isWaiting(release) && !awaited);
}

function abort(release: Release, command: Command, now: Instant): Result {
  const { phase, orders, ending } = release.status;
  const { name } = release.metadata;
  if (phase === "Succeeded")
    return refused(
      release,
      `Release ${name} has succeeded; to go back, send ROLLBACK (${suggested("rollback", release)})`,
    );
  if (outranked(release, command) && !isAborting(release)) return ignored(release, "a newer RESUME outranks it");
  const noted = recordAbort(release, command);
  if (ending && isAborting(release)) {
    const again = orders.retry && !outranked(release, command);
    if (again) return applied(withOrders(noted, { retry: undefined }), "it will not be retried");
    if (ending.successor && !isFinal(release))
      return applied(withStatus(noted, { ending: { ...ending, phase: "Aborted", successor: undefined } }));
    return ignored(noted, `the Release is ${phase} already`);
  }
  const reason = commandedBy("Aborted", command);
  return applied(withStatus(noted, beginAbort(noted, { phase: "Aborted", reason, commanded: true }, now).status));
}
