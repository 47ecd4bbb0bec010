import * as z from "zod";
import type { DatadogConfig } from "../../contract/config/providers.ts";
import type { Reading } from "../../contract/reading.ts";
import type { Window } from "../../core/analysis/metric.ts";
import { type HttpReply, send, under } from "../http/client.ts";
import type { Exchange } from "../http/exchange.ts";
import { headersFor } from "../http/headers.ts";
import { describeRefusal } from "../http/reply.ts";
import { timingOf } from "./needs.ts";
import { failed, measured, noData, onlySeries, type ProviderDriver, resultOf, whenSettled } from "./provider.ts";

type Reducer = (values: readonly number[]) => number;

const DEFAULT_URL = "https://api.datadoghq.com";

const sum: Reducer = (values) => values.reduce((total, value) => total + value);

const REDUCERS = new Map<string, Reducer>([
  ["sum", sum],
  ["avg", (values) => sum(values) / values.length],
  ["min", (values) => values.reduce((least, value) => Math.min(least, value))],
  ["max", (values) => values.reduce((most, value) => Math.max(most, value))],
  ["last", (values) => values.reduce((_, value) => value)],
]);

const success = z.object({
  status: z.literal("ok"),
  series: z.array(z.object({ pointlist: z.array(z.tuple([z.number(), z.number().nullable()])) })).default([]),
});

export function datadogProvider(config: DatadogConfig): ProviderDriver {
  return {
    escape: asTagValue,
    async read(query, window, call) {
      const { reduce, series } = parseQuery(query);
      return whenSettled(window, timingOf({ datadog: config }), async (settled) =>
        interpret(await get(series, settled, config, call), settled, reduce),
      );
    },
  };
}

/** Datadog has no escapes: it rewrites tags as they arrive, and so must we. A pattern's `.*` becomes its wildcard. */
function asTagValue(value: string): string {
  const literals = value.toLowerCase().replaceAll("\\.", ".").split(".*");
  const tag = literals.map((literal) => literal.replace(/[^\p{L}\p{N}:./-]+/gu, "_")).join("*");
  return tag.replace(/_$/, "");
}

/** As in a monitor's query, a prefix says how the points of the window become one number. */
function parseQuery(query: string): { reduce: Reducer; series: string } {
  const [, name, series = ""] = /^(?:(\w+)\(window\):)?\s*(.*)$/s.exec(query.trim()) ?? [];
  if (!name && series.includes(".as_count()")) {
    throw new Error("say how to combine the points: start the query with sum(window): for a count, or avg(window):");
  }
  const reduce = REDUCERS.get(name ?? "avg");
  if (!reduce) throw new Error(`${name}(window) is not known; use one of: ${[...REDUCERS.keys()].join(", ")}`);
  return { reduce, series };
}

async function get(query: string, { from, to }: Window, config: DatadogConfig, call: Exchange): Promise<HttpReply> {
  const search = new URLSearchParams({ query, from: String(from / 1000), to: String(to / 1000) });
  const keys = { "dd-api-key": config.apiKey, "dd-application-key": config.applicationKey };
  const url = under(config.url ?? DEFAULT_URL, `api/v1/query?${search}`);
  return send({ method: "GET", url, headers: await headersFor({ headers: keys }, call) }, call.signal);
}

function interpret(reply: HttpReply, { from, to }: Window, reduce: Reducer): Reading {
  const { data: answer } = success.safeParse(resultOf(reply));
  // Datadog reports a bad query inside a 200.
  if (!answer) return failed(`Datadog gave no result: ${describeRefusal(reply)}`);
  return onlySeries(answer.series, ({ pointlist }) => {
    // A point at the very end belongs to the next window.
    const values = pointlist.flatMap(([at, value]) => (at >= from && at < to ? (value ?? []) : []));
    return values.length > 0 ? measured(reduce(values)) : noData("the window has no point; try a larger offset");
  });
}
