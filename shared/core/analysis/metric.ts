import type { Analysis, Metric } from "../../contract/analysis.ts";
import type { Measurement, MetricRun } from "../../contract/analysis-status.ts";
import { HOUR, millis, SECOND } from "../../contract/duration.ts";
import { figure } from "../../contract/figures.ts";
import type { Reading } from "../../contract/reading.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { JOB_PROVIDER } from "../model/analyses.ts";
import { addLook, type Comparison, type Look, startComparison, verdictOf } from "./statistics/comparison.ts";

/** A metric with its analysis' settings and the defaults filled in. */
export interface Rules {
  readonly metric: Metric & { readonly provider: string };
  readonly interval: number;
  readonly initialDelay: number;
  readonly count: number;
  readonly failureLimit: number;
  readonly inconclusiveLimit: number;
  readonly consecutiveErrorLimit: number;
  readonly onNoData: "pause" | "abort" | "wait";
  readonly dryRun: boolean;
}

/** What one round of a metric's queries came to. */
export type Sample =
  | Reading
  | { readonly kind: "look"; readonly look: Look }
  /** A Job has ended, and passed unless there is a `failure`. */
  | { readonly kind: "job"; readonly failure?: string; readonly output?: string };

export interface Window {
  readonly from: Instant;
  readonly to: Instant;
}

const MAX_MEASUREMENTS = 20;
const LONGEST_THROTTLE = HOUR;

export function rulesOf({ metrics = [], ...common }: Analysis, background: boolean): Rules[] {
  return metrics.map((metric) => {
    const set = { ...common, ...metric };
    const interval = millis(set.interval ?? "30s");
    const initialDelay = set.initialDelay === undefined ? (metric.job ? 0 : interval) : millis(set.initialDelay);
    return {
      metric: { provider: JOB_PROVIDER, ...metric },
      interval,
      // A comparison's first window must lie wholly within the step.
      initialDelay: metric.compare ? Math.max(initialDelay, interval) : initialDelay,
      count: set.count ?? (metric.compare ? 20 : background || metric.job ? 1 : 3),
      failureLimit: set.failureLimit ?? 0,
      inconclusiveLimit: set.inconclusiveLimit ?? 2,
      consecutiveErrorLimit: set.consecutiveErrorLimit ?? 4,
      onNoData: set.onNoData ?? "pause",
      dryRun: set.dryRun ?? false,
    };
  });
}

export function describeLimit({ min, max, compare, job }: Metric): string {
  if (job) return "the Job succeeds";
  if (compare) return "no worse than stable";
  return [min !== undefined && `min ${min}`, max !== undefined && `max ${max}`].filter(Boolean).join(", ");
}

/** `lag` is how far behind the provider reads: until it has passed, a window would show the time before the step. */
export function startMetric({ metric, interval, initialDelay, dryRun }: Rules, lag: number, now: Instant): MetricRun {
  const due = now + lag + initialDelay;
  const { name, min, max } = metric;
  const about = { name, limit: describeLimit(metric), min, max, dryRun: dryRun || undefined };
  const counts = { passes: 0, failures: 0, blanks: 0, errors: 0 };
  return { ...about, ...counts, verdict: "running", measurements: [], from: iso(due - interval), dueAt: iso(due) };
}

/** Starts where the last one ended, so that no sample counts twice, and is whole seconds long. */
export function windowOf(run: MetricRun, now: Instant): Window {
  const from = instant(run.from);
  return { from, to: from + Math.max(SECOND, Math.floor((now - from) / SECOND) * SECOND) };
}

/** Drops the window that is under way. */
export function restarted(run: MetricRun, { interval }: Rules, lag: number, now: Instant): MetricRun {
  const from = Math.max(instant(run.from), now + lag);
  return { ...run, from: iso(from), dueAt: iso(from + interval), voided: undefined };
}

export function withSample(before: MetricRun, rules: Rules, sample: Sample, { to }: Window): MetricRun {
  const run = { ...before, from: iso(to), dueAt: iso(to + rules.interval) };
  switch (sample.kind) {
    case "error":
      // The window stays open, so that what happened in it is still seen once the provider answers.
      return errored({ ...run, from: before.from }, rules, sample.why, to);
    case "throttled":
      return throttled({ ...run, from: before.from }, rules, sample, to);
    case "job": {
      const ended = { ...run, jobs: (run.jobs ?? 0) + 1, jobStartedAt: undefined };
      return judged(ended, rules, sample.failure, { output: sample.output }, to);
    }
    case "noData":
      return blank(run, rules, sample.why, to);
    case "value":
      return thresholded(run, rules, sample.value, to);
    case "look":
      return compared(run, rules, sample.look, to);
  }
}

function noted(
  run: MetricRun,
  at: Instant,
  measurement: Omit<Measurement, "at">,
  changes: Partial<MetricRun>,
): MetricRun {
  const measurements = [...run.measurements, { at: iso(at), ...measurement }].slice(-MAX_MEASUREMENTS);
  return { ...run, errors: 0, blanks: 0, ...changes, measurements };
}

function errored(run: MetricRun, rules: Rules, why: string, at: Instant): MetricRun {
  const errors = run.errors + 1;
  const verdict = errors > rules.consecutiveErrorLimit ? "failed" : run.verdict;
  const detail = `provider ${rules.metric.provider} failed ${errors} ${errors === 1 ? "time" : "times"} in a row: ${why}`;
  return noted(run, at, { result: "error" }, { errors, blanks: run.blanks, verdict, detail });
}

/** No measurement is counted, and the window stays open. A provider that never relents leaves the metric with no data. */
function throttled(
  run: MetricRun,
  rules: Rules,
  { why, afterSeconds }: Reading & { kind: "throttled" },
  at: Instant,
): MetricRun {
  const asked = afterSeconds === undefined ? rules.interval : Math.max(SECOND, afterSeconds * SECOND);
  const waiting = {
    ...run,
    dueAt: iso(at + Math.min(LONGEST_THROTTLE, asked)),
    detail: `provider ${rules.metric.provider} asks to wait: ${why}`,
  };
  return at - instant(run.from) > LONGEST_THROTTLE + rules.interval ? blank(waiting, rules, why, at) : waiting;
}

function blank(run: MetricRun, rules: Rules, why: string, at: Instant): MetricRun {
  const blanks = run.blanks + 1;
  // A comparison that has passed runs out of data when stable's traffic ends, which takes nothing from its verdict.
  const settled = rules.metric.compare !== undefined && run.verdict === "passed";
  const verdict = blanks > rules.inconclusiveLimit && !settled ? undecidable(rules) : run.verdict;
  return noted(run, at, { result: "noData" }, { blanks, verdict, detail: `no data: ${why}` });
}

function undecidable({ onNoData, dryRun }: Rules): MetricRun["verdict"] {
  if (onNoData === "wait" && !dryRun) return "running";
  return onNoData === "abort" ? "failed" : "inconclusive";
}

function thresholded(run: MetricRun, rules: Rules, value: number, at: Instant): MetricRun {
  const { min, max } = rules.metric;
  const breach =
    (min !== undefined && value < min && `below min ${min}`) ||
    (max !== undefined && value > max && `above max ${max}`);
  return judged(run, rules, breach ? `${figure(value, min, max)} is ${breach}` : undefined, { value }, at);
}

function judged(
  run: MetricRun,
  { count, failureLimit }: Rules,
  failure: string | undefined,
  seen: Pick<Measurement, "value" | "output">,
  at: Instant,
): MetricRun {
  if (failure) {
    const failures = run.failures + 1;
    const verdict = failures > failureLimit ? "failed" : run.verdict;
    const often = failures > 1 ? ` (${failures} failures)` : "";
    // Only the latest output is kept, which bounds the status.
    const measurements = run.measurements.map(({ output: _, ...measurement }) => measurement);
    const detail = failure + often;
    return noted({ ...run, measurements }, at, { result: "fail", ...seen }, { failures, verdict, detail });
  }
  const passes = run.passes + 1;
  const verdict = passes >= count ? "passed" : "running";
  return noted(run, at, { result: "pass", ...seen }, { passes, verdict, detail: undefined });
}

function compared(run: MetricRun, rules: Rules, look: Look, at: Instant): MetricRun {
  const settings = rules.metric.compare;
  const before = (run.comparison as Comparison | undefined) ?? startComparison();
  const comparison = addLook(before, look, settings);
  if (comparison === before) return blank(run, rules, "the canary or stable had no traffic", at);
  const { verdict: finding, summary } = verdictOf(comparison, settings);
  const passes = run.passes + 1;
  const open = run.verdict === "passed" ? "passed" : passes >= rules.count ? undecidable(rules) : "running";
  const [result, verdict] = (
    { worse: ["fail", "failed"], noWorse: ["pass", "passed"], undecided: ["undecided", open] } as const
  )[finding];
  const valueOn = (side: "canary" | "stable"): number =>
    look.kind === "value" ? look[side] : look[side].bad / look[side].total;
  const measurement = { result, value: valueOn("canary"), stable: valueOn("stable") };
  return noted(run, at, measurement, { passes, verdict, comparison: { ...comparison }, detail: summary });
}

/** Whether the metric has nothing against going on. A dry run only has to have finished. */
export function isSatisfied({ verdict, dryRun }: MetricRun): boolean {
  return verdict === "passed" || verdict === "waived" || (dryRun === true && verdict !== "running");
}

/** Gives an inconclusive metric a fresh allowance. The evidence so far stays, since a test may not start over. */
export function reopened(run: MetricRun, rules: Rules, lag: number, now: Instant): MetricRun {
  const passes = rules.metric.compare ? 0 : run.passes;
  return { ...restarted(run, rules, lag, now), verdict: "running", blanks: 0, passes };
}

/** Whether the metric waits for a person. A dry run never does. */
export function isBlocking({ verdict, dryRun }: MetricRun): boolean {
  return verdict === "inconclusive" && !dryRun;
}
