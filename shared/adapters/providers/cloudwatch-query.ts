// CloudWatch's expressions cannot name a metric, so METRIC(namespace, name, statistic, Dimension=value, ...) is ours.
import type { MetricDataQuery, MetricStat } from "@aws-sdk/client-cloudwatch";

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const WORD = String.raw`${QUOTED}|[^\s,=()"']+`;
const ARGUMENT = new RegExp(String.raw`\s*(?:(${WORD})\s*=\s*)?(${WORD})\s*(?:,|$)`, "gsy");
/** Strings are matched too, so that a METRIC( inside one is left alone. */
const STRING_OR_METRIC = new RegExp(String.raw`${QUOTED}|'(?:[^'\\]|\\.)*'|\bMETRIC\(((?:${QUOTED}|[^")])*)\)`, "gs");

/** The queries of one GetMetricData call. Only the last returns data. `period` is in seconds. */
export function metricDataQueries(query: string, period: number): MetricDataQuery[] {
  const metrics: MetricDataQuery[] = [];
  const expression = query.trim().replace(STRING_OR_METRIC, (match, inside: string | undefined) => {
    if (inside === undefined) return match;
    const Id = `m${metrics.length + 1}`;
    metrics.push({ Id, MetricStat: metricStat(inside, period), ReturnData: false });
    return Id;
  });
  if (expression === "m1" && metrics[0]) return [{ ...metrics[0], ReturnData: true }];
  // An expression over metrics has their period; SEARCH and SELECT need to be told.
  const Period = metrics.length > 0 && !expression.includes("SEARCH(") ? undefined : period;
  return [...metrics, { Id: "result", Expression: expression, Period, ReturnData: true }];
}

function metricStat(inside: string, Period: number): MetricStat {
  const matches = [...inside.matchAll(ARGUMENT)];
  const all = matches.map(([, name, value = ""]) => ({ Name: name && unquote(name), Value: unquote(value) }));
  const [Namespace, MetricName, Stat, ...extra] = all.filter(({ Name }) => !Name).map(({ Value }) => Value);
  if (!Stat || extra.length > 0 || matches.map(([match]) => match).join("") !== inside) {
    throw new Error(`write METRIC(namespace, name, statistic, Dimension="value", ...), not METRIC(${inside})`);
  }
  return { Metric: { Namespace, MetricName, Dimensions: all.filter(({ Name }) => Name) }, Stat, Period };
}

function unquote(word: string): string {
  return word.startsWith('"') ? word.slice(1, -1).replace(/\\(.)/gs, "$1") : word;
}
