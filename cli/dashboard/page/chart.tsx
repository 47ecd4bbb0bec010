import type { Measurement, MetricRecord } from "../../../shared/contract/analysis-status.ts";
import { figure, figurePair, rangeOf } from "../../../shared/contract/figures.ts";
import { capital, clock } from "./format.ts";
import { State } from "./state.tsx";

const WIDTH = 360;
const HEIGHT = 104;
const PLOT = { left: 6, right: 268, top: 10, bottom: 82 };
const LINE_HEIGHT = 12;

const RESULTS: Readonly<Record<Measurement["result"], string>> = {
  pass: "passed",
  fail: "failed",
  undecided: "undecided",
  noData: "no data",
  error: "error",
};

export function Charts({ metrics }: { metrics: readonly MetricRecord[] }) {
  if (metrics.length === 0) return null;
  return (
    <div class="charts">
      {metrics.map((metric) => (
        <Chart key={metric.name} metric={metric} />
      ))}
    </div>
  );
}

function Chart({ metric }: { metric: MetricRecord }) {
  const { name, verdict, limit, dryRun, detail, measurements } = metric;
  const latest = measurements.at(-1);
  const failed = measurements.findLast(({ result, value }) => result === "fail" && value !== undefined);
  const output = measurements.findLast((each) => each.output)?.output;
  return (
    <figure aria-label={name} class={verdict}>
      <figcaption>
        <strong>{dryRun ? `${name} (dry run)` : name}</strong>
        <State is={verdict} />
        {failed && (
          <small class={verdict === "passed" ? "dim" : "state bad"}>
            {verdict === "passed" ? "Passed in spite of" : "Failed at"} {reading(failed, metric)} ({limit})
          </small>
        )}
        {(!failed || failed !== latest) && (
          <small class="dim">
            {latest ? `Latest ${reading(latest, metric)}` : "Not measured yet"} {!failed && `(${limit})`}
          </small>
        )}
      </figcaption>
      {measurements.some(({ value }) => value !== undefined) && <Plot metric={metric} />}
      {detail && verdict !== "passed" && <small class="dim">{capital(detail)}</small>}
      {output && <pre>{output}</pre>}
    </figure>
  );
}

function reading({ value, stable, result }: Measurement, { min, max }: MetricRecord): string {
  if (value === undefined) return RESULTS[result];
  return stable === undefined ? figure(value, min, max) : figurePair(value, stable).join(" against stable's ");
}

/** One scale for the values and the limits, so that the distance to a limit can be read off. */
function scaleOf({ measurements, min, max }: MetricRecord) {
  const { low, span } = rangeOf([min, max, ...measurements.flatMap(({ value, stable }) => [value, stable])]);
  return {
    // The axis is at zero or, on a scale that leaves zero out, at its foot.
    axis: low <= 0 && low + span >= 0 ? 0 : low,
    x: (index: number) => PLOT.left + ((PLOT.right - PLOT.left) * index) / Math.max(1, measurements.length - 1),
    y: (value: number) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * (value - low)) / span,
  };
}

function Plot({ metric }: { metric: MetricRecord }) {
  const { measurements, min, max } = metric;
  const { axis, x, y } = scaleOf(metric);
  // A measurement without a value breaks the line.
  const trace = (series: "value" | "stable"): string =>
    measurements
      .map(({ [series]: value }, index) =>
        value === undefined
          ? ""
          : `${measurements[index - 1]?.[series] === undefined ? "M" : "L"}${x(index)} ${y(value)}`,
      )
      .join("");
  const stable = measurements.findLast((each) => each.stable !== undefined)?.stable;
  const axisIsClear = [min, max, stable].every(
    (each) => each === undefined || Math.abs(y(each) - y(axis)) > LINE_HEIGHT,
  );
  const times = [measurements[0], measurements.slice(1).at(-1)].map((each) => each && clock(each.at));
  return (
    <svg
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label={measurements.map((each) => reading(each, metric)).join(", ")}
    >
      <Rule kind="axis" y={y(axis)} label={axisIsClear ? figure(axis, min, max) : ""} />
      {min !== undefined && <Rule kind="limit" y={y(min)} label={`min ${min}`} />}
      {max !== undefined && <Rule kind="limit" y={y(max)} label={`max ${max}`} />}
      {stable !== undefined && (
        <text x={PLOT.right + 10} y={y(stable) + 4}>
          stable
        </text>
      )}
      <path class="stable" d={trace("stable")} />
      <path class="canary" d={trace("value")} />
      {measurements.map((each, index) => (
        <circle
          key={index}
          class={each.result}
          cx={x(index)}
          cy={y(each.value ?? axis)}
          r={each.result === "fail" ? 4 : 2.5}
        >
          <title>{`${clock(each.at)}: ${reading(each, metric)}`}</title>
        </circle>
      ))}
      <text x={0} y={HEIGHT - 3}>
        {times[0]}
      </text>
      <text x={PLOT.right} y={HEIGHT - 3} text-anchor="end">
        {times[1]}
      </text>
    </svg>
  );
}

function Rule({ kind, y, label }: { kind: "axis" | "limit"; y: number; label: string }) {
  return (
    <g class={kind}>
      <line x1={0} x2={PLOT.right + 4} y1={y} y2={y} />
      <text x={PLOT.right + 10} y={y + 4}>
        {label}
      </text>
    </g>
  );
}
