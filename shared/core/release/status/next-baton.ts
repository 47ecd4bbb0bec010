import type { Baton } from "../../../contract/release-status.ts";
import { nextMetric } from "../../analysis/runs.ts";
import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import type { Decision } from "../../model/decision.ts";
import { isWaiting, type Release } from "../../model/release.ts";
import { maxGap } from "../../model/settings.ts";
import { pauseMessage } from "../pauses.ts";
import { STAGES } from "../stages/index.ts";
import { passBaton, withWatch } from "./baton.ts";

/** A hop that changes none of these status fields has made no progress. */
const PROGRESS = ["stage", "step", "analysis", "background"] as const;

const FINDINGS = ["analysis", "background", "gate"] as const;

/** Which function holds the baton next, and when it is due. */
export function nextBaton(before: Release, release: Release, next: Decision["next"], now: Instant): Baton {
  const { status } = release;
  const pace = {
    next,
    moved: PROGRESS.some((field) => status[field] !== before.status[field]),
    // A pause stops the clock of a Release that is stuck, and must not keep its wait young.
    since: instant(status.stuck && !pauseMessage(release) ? status.stuck.since : status.stageSince),
    longestPoll: maxGap(release.spec) / 2,
  };
  const passed = passBaton(before.status.baton, STAGES[status.stage].holder, pace, now);
  const lent = lendForAnalysis(before, release, passed, now);
  // A pause, analysis or gate step never watches, and no watch runs into a measurement.
  if (lent !== passed || next === "now" || isWaiting(release)) return lent;
  const metric = nextMetric(release);
  const by = metric ? Math.min(next.by, instant(metric.run.dueAt)) : next.by;
  return withWatch(passed, { ...pace, next: { ...next, by } }, now);
}

/** A measurement that falls due first takes the baton, but never twice running from a stage that has work to do. */
function lendForAnalysis(before: Release, release: Release, baton: Baton, now: Instant): Baton {
  const metric = nextMetric(release);
  if (!metric || baton.burst || instant(metric.run.dueAt) > instant(baton.dueAt)) return baton;
  // A hop that left a due measurement unrecorded, as when the cluster refuses a write, would do so again at once.
  const fruitless =
    instant(metric.run.dueAt) <= now && FINDINGS.every((field) => release.status[field] === before.status[field]);
  if (before.status.baton.holder === "run-analysis" && (baton.holder !== "run-analysis" || fruitless)) return baton;
  return { ...baton, holder: "run-analysis", dueAt: iso(Math.max(now, instant(metric.run.dueAt))) };
}

/** Whether the Release has been left to wait in its stage, unwatched, since it was last observed. */
export function isPolling({ status }: Release): boolean {
  const { baton, lastObservedAt, stageSince } = status;
  return !baton.watch && instant(baton.dueAt) > Math.max(instant(lastObservedAt), instant(stageSince));
}
