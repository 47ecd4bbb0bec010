import type { Measurement, MetricRecord } from "../../shared/contract/analysis-status.ts";
import { figure, figurePair, rangeOf } from "../../shared/contract/figures.ts";
import type { Paint, Style } from "./terminal.ts";

const BARS = "▁▂▃▄▅▆▇█";

/** A Job passes or fails with no value. */
const WITHOUT_VALUE: Partial<Record<Measurement["result"], string>> = { pass: "✔", fail: "✖", error: "!" };

const RESULT_STYLES: Readonly<Record<Measurement["result"], Style>> = {
  pass: "green",
  fail: "red",
  undecided: "cyan",
  noData: "yellow",
  error: "yellow",
};

const VERDICT_STYLES: Readonly<Record<MetricRecord["verdict"], Style>> = {
  running: "cyan",
  passed: "green",
  failed: "red",
  inconclusive: "yellow",
  waived: "yellow",
};

/** The values, then the limit after a bar, on one scale. A gap is `·` for no data and `!` for an error. */
export function sparkline({ measurements, min, max }: MetricRecord, paint: Paint): string {
  const limit = max ?? min ?? measurements.findLast(({ stable }) => stable !== undefined)?.stable;
  const { low, span } = rangeOf([limit, ...measurements.map(({ value }) => value)]);
  const bar = (value: number): string => BARS.charAt(Math.round(((value - low) / span) * (BARS.length - 1)));
  const bars = measurements.map(({ value, result }) =>
    paint(value === undefined ? (WITHOUT_VALUE[result] ?? "·") : bar(value), RESULT_STYLES[result]),
  );
  return bars.join("") + (limit === undefined ? "" : paint(`│${bar(limit)}`, "dim"));
}

export function metricLine(metric: MetricRecord, paint: Paint): string {
  const { name, verdict, limit, min, max, dryRun, measurements } = metric;
  const { value, stable } = measurements.findLast((each) => each.value !== undefined) ?? {};
  const latest =
    value === undefined
      ? ""
      : `${stable === undefined ? figure(value, min, max) : figurePair(value, stable).join(" against ")}, `;
  const state = paint(dryRun ? `${verdict} (dry run)` : verdict, VERDICT_STYLES[verdict]);
  return `${paint(name)}  ${sparkline(metric, paint)}  ${paint(`${latest}${limit}`)}  ${state}`;
}

/** The last lines of the latest Job that failed. */
export function outputLines({ measurements }: MetricRecord, paint: Paint): string[] {
  const output = measurements.findLast((each) => each.output)?.output;
  return (output?.trimEnd().split("\n") ?? []).map((line) => paint(`  │ ${line}`, "dim"));
}
