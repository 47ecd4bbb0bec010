import * as z from "zod";
import type { NewRelicConfig } from "../../contract/config/providers.ts";
import type { Reading } from "../../contract/reading.ts";
import { type HttpReply, send, under } from "../http/client.ts";
import { headersFor } from "../http/headers.ts";
import { timingOf } from "./needs.ts";
import {
  failed,
  measured,
  noData,
  onlySeries,
  type ProviderDriver,
  resultOf,
  Throttled,
  whenSettled,
} from "./provider.ts";

const DEFAULT_URL = "https://api.newrelic.com";

/** The NRQL travels as a variable, so that nothing in it can become GraphQL. */
const GRAPHQL =
  "query($account: Int!, $nrql: Nrql!) { actor { account(id: $account) { nrql(query: $nrql) { results } } } }";

const results = z.array(z.record(z.string(), z.unknown()));
const answer = z.object({
  data: z
    .object({ actor: z.object({ account: z.object({ nrql: z.object({ results }).nullable() }).nullable() }) })
    .nullish(),
  errors: z
    .array(z.object({ message: z.string(), extensions: z.object({ errorClass: z.string().optional() }).optional() }))
    .optional(),
});

export function newRelicProvider(config: NewRelicConfig): ProviderDriver {
  return {
    escape: (value) => value.replace(/[\\'"]/g, "\\$&"),
    async read(query, window, call) {
      const clause = /\b(SINCE|UNTIL|TIMESERIES)\b/i.exec(query.replace(/'(?:\\.|[^'\\])*'|`[^`]*`/g, ""))?.[1];
      if (clause) return failed(`leave ${clause} out of the query, as Baton sets the window`);
      return whenSettled(window, timingOf({ newRelic: config }), async ({ from, to }) => {
        // On a line of its own, which a comment at the query's end cannot swallow.
        const variables = { account: config.accountId, nrql: `${query}\nSINCE ${from} UNTIL ${to}` };
        const headers = {
          ...(await headersFor({ headers: { "api-key": config.apiKey } }, call)),
          "content-type": "application/json",
        };
        const body = JSON.stringify({ query: GRAPHQL, variables });
        const url = under(config.url ?? DEFAULT_URL, "graphql");
        return interpret(await send({ method: "POST", url, headers, body }, call.signal));
      });
    },
  };
}

function interpret(reply: HttpReply): Reading {
  const { data, errors: [error] = [] } = answer.safeParse(resultOf(reply)).data ?? {};
  // NerdGraph reports an error inside a 200.
  if (error?.extensions?.errorClass === "TOO_MANY_REQUESTS") throw new Throttled(`New Relic: ${error.message}`);
  const rows = data?.actor.account?.nrql?.results;
  if (error || !rows)
    return failed(`New Relic gave no result: ${error?.message ?? "check the provider's url and accountId"}`);
  return onlySeries(rows, (row) => {
    const [value, ...more] = figuresIn(row);
    if (more.length > 0) return failed("the query selects several numbers; select one");
    return typeof value === "number" ? measured(value) : noData("the window has no value");
  });
}

/** A percentile is nested under its own name, and a facet's name is text. */
function figuresIn(value: unknown): (number | null)[] {
  if (value === null || typeof value === "number") return [value];
  return value instanceof Object ? Object.values(value).flatMap(figuresIn) : [];
}
