import type { Measurement, MetricRecord } from "../../../shared/contract/analysis-status.ts";
import { capital, clock, figure } from "./format.ts";
import { State } from "./state.tsx";

const WIDTH = 360;
const HEIGHT = 104;
const PLOT = { left: 6, right: 284, top: 10, bottom: 82 };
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
  return (
    <figure aria-label={name}>
      <figcaption>
        <strong>{dryRun ? `${name} (dry run)` : name}</strong>
        <State is={verdict} />
        <small class="dim">
          {latest ? `Latest ${reading(latest)}` : "Not measured yet"} ({limit})
        </small>
      </figcaption>
      {latest && <Plot metric={metric} />}
      {detail && verdict !== "passed" && <small class="dim">{capital(detail)}</small>}
    </figure>
  );
}

function reading({ value, stable, result }: Measurement): string {
  if (value === undefined) return RESULTS[result];
  return stable === undefined ? figure(value) : `${figure(value)} against stable's ${figure(stable)}`;
}

/** One scale for the values, the limits and zero, so that the distance to a limit can be read off. */
function scaleOf({ measurements, min, max }: MetricRecord) {
  const all = [0, min, max, ...measurements.flatMap(({ value, stable }) => [value, stable])];
  const known = all.filter((each) => each !== undefined);
  const low = Math.min(...known);
  const span = Math.max(...known) - low || 1;
  return {
    x: (index: number) => PLOT.left + ((PLOT.right - PLOT.left) * index) / Math.max(1, measurements.length - 1),
    y: (value: number) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * (value - low)) / span,
  };
}

function Plot({ metric }: { metric: MetricRecord }) {
  const { measurements, min, max } = metric;
  const { x, y } = scaleOf(metric);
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
  const zeroIsClear = [min, max, stable].every((each) => each === undefined || Math.abs(y(each) - y(0)) > LINE_HEIGHT);
  const times = [measurements[0], measurements.slice(1).at(-1)].map((each) => each && clock(each.at));
  return (
    <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={measurements.map(reading).join(", ")}>
      <Rule kind="axis" y={y(0)} label={zeroIsClear ? "0" : ""} />
      {min !== undefined && <Rule kind="limit" y={y(min)} label={`min ${figure(min)}`} />}
      {max !== undefined && <Rule kind="limit" y={y(max)} label={`max ${figure(max)}`} />}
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
          cy={y(each.value ?? 0)}
          r={each.result === "fail" ? 4 : 2.5}
        >
          <title>{`${clock(each.at)}: ${reading(each)}`}</title>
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
