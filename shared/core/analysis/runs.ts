import type { AnalysisRun, MetricRun } from "../../contract/analysis-status.ts";
import { type Instant, instant } from "../kubernetes/time.ts";
import { countsCrashes, strategyOf } from "../model/analyses.ts";
import { addPause, removePause } from "../model/pauses.ts";
import { isStepping, type Release, withStatus } from "../model/release.ts";
import { carriesTraffic, exposureAt, stepsOf } from "../model/steps.ts";
import { isBlocking, isSatisfied, type Rules, reopened, restarted, rulesOf, startMetric } from "./metric.ts";

/** A Release runs at most two analyses at once: its current step's, and one in the background. */
export type Scope = "analysis" | "background";

export interface Running {
  readonly scope: Scope;
  readonly index: number;
  readonly rules: Rules;
  readonly run: MetricRun;
}

function rulesIn({ spec, status }: Release, scope: Scope): Rules[] {
  const step = stepsOf(spec)[status.step ?? -1];
  const analysis =
    scope === "background" ? strategyOf(spec)?.canary?.analysis : step?.kind === "analysis" && step.analysis;
  return analysis ? rulesOf(analysis, scope === "background") : [];
}

export function lagOf({ status }: Release, { metric }: Rules): number {
  return status.claim?.lags?.[metric.provider] ?? 0;
}

export function runningMetrics(release: Release): Running[] {
  if (!isStepping(release)) return [];
  return (["analysis", "background"] as const).flatMap((scope) => {
    const runs = release.status[scope]?.metrics;
    if (!runs) return [];
    const all = rulesIn(release, scope);
    return all.flatMap((rules, index) => (runs[index] ? { scope, index, rules, run: runs[index] } : []));
  });
}

export function withRun(release: Release, { scope, index }: Running, run: MetricRun): Release {
  const analysis = release.status[scope] as AnalysisRun;
  if (analysis.metrics[index] === run) return release;
  return withStatus(release, { [scope]: { ...analysis, metrics: analysis.metrics.with(index, run) } });
}

function mapRuns(release: Release, change: (running: Running) => MetricRun): Release {
  return runningMetrics(release).reduce((changed, running) => withRun(changed, running, change(running)), release);
}

export function startAnalysis(release: Release, scope: Scope, now: Instant): Release {
  const metrics = rulesIn(release, scope).map((rules) => startMetric(rules, lagOf(release, rules), now));
  return withStatus(release, { [scope]: { step: scope === "analysis" ? release.status.step : undefined, metrics } });
}

function hasTraffic({ spec, status }: Release): boolean {
  return carriesTraffic(exposureAt(stepsOf(spec), status.shifted));
}

/** Background analysis starts once the canary has traffic. A canary that crashes never gets any, so crashes are watched from the start. */
export function startBackground(release: Release, now: Instant): Release {
  const { background, claim } = release.status;
  const rules = rulesIn(release, "background");
  if (rules.length === 0 || (background && !background.early)) return release;
  if (hasTraffic(release)) return startAnalysis(release, "background", now);
  if (background || claim?.skipSteps || !rules.some(({ metric }) => countsCrashes(metric))) return release;
  const started = startAnalysis(release, "background", now);
  return withStatus(started, { background: { ...(started.status.background as AnalysisRun), early: true } });
}

export function isEarly({ status }: Release, { scope }: Running): boolean {
  return status[scope]?.early === true;
}

/** The metric to measure next, whether or not its time has come. */
export function nextMetric(release: Release): Running | undefined {
  const open = runningMetrics(release).filter((running) => {
    const { scope, rules, run } = running;
    if (run.voided || (isEarly(release, running) && !countsCrashes(rules.metric))) return false;
    if (scope === "analysis") return run.verdict === "running";
    // In the background a metric that has passed is still watched, for as long as there is traffic to watch.
    return (
      run.verdict === "running" || (run.verdict === "passed" && (hasTraffic(release) || run.jobStartedAt !== undefined))
    );
  });
  return open.sort((a, b) => instant(a.run.dueAt) - instant(b.run.dueAt))[0];
}

/** What was measured while traffic was not as the step says tells nothing about the step. */
export function voidWindows(release: Release): Release {
  return mapRuns(release, ({ run }) => (run.voided ? run : { ...run, voided: true }));
}

export function restartVoided(release: Release, now: Instant): Release {
  return mapRuns(release, ({ run, rules }) => (run.voided ? restarted(run, rules, lagOf(release, rules), now) : run));
}

/** The metrics that the Release still waits for, each with its latest detail. */
export function unsatisfied(release: Release, scope: Scope): string[] {
  return (release.status[scope]?.metrics ?? [])
    .filter((run) => !isSatisfied(run) && !(scope === "background" && run.dryRun))
    .map(({ name, detail }) => (detail ? `${name} (${detail})` : name));
}

export function pauseIfInconclusive(release: Release, now: Instant): Release {
  return runningMetrics(release).some(({ run }) => isBlocking(run))
    ? addPause(release, "InconclusiveAnalysis", now)
    : release;
}

/** RESUME: measure again. */
export function reopenInconclusive(release: Release, now: Instant): Release {
  const again = mapRuns(release, ({ run, rules }) =>
    isBlocking(run) ? reopened(run, rules, lagOf(release, rules), now) : run,
  );
  return removePause(again, "InconclusiveAnalysis");
}

/** PROMOTE: a person takes the place of the missing verdict. */
export function waiveInconclusive(release: Release): Release {
  const waived = mapRuns(release, ({ run }) => (isBlocking(run) ? { ...run, verdict: "waived" } : run));
  return removePause(waived, "InconclusiveAnalysis");
}
