import { expect, it } from "vitest";
import { startWeb } from "../../stand-ins/web.ts";
import { error, forThisTest, NOON, noData, open, value, WINDOW } from "./open.ts";

const QUERY = "SELECT count(*) FROM Transaction WHERE name = 'since'";
const rows = (...results: object[]) => ({ data: { actor: { account: { nrql: { results } } } } });

async function ask(body: object, query = QUERY) {
  const { url, requests } = await forThisTest(startWeb(() => ({ body })));
  const provider = await open({ newRelic: { url, accountId: 42, apiKey: { env: "KEY" } } }, { KEY: "NRAK-0123456789" });
  return { provider, requests, reading: await provider.read(query, WINDOW) };
}

it("sends the NRQL as a variable, for the window of a minute before", async () => {
  const [{ path, headers, body }] = (await ask(rows({ count: 3 }))).requests;
  expect([path, headers["api-key"]]).toEqual(["/graphql", "NRAK-0123456789"]);
  expect(JSON.parse(body).variables).toEqual({
    account: 42,
    nrql: `${QUERY}\nSINCE ${NOON - 120_000} UNTIL ${NOON - 60_000}`,
  });
});

it.each([
  [rows({ count: 3 }), value(3)],
  [rows({ "percentile.duration": { "99": 0.25 } }), value(0.25)],
  [rows({ average: null }), noData("no value")],
  [rows({ facet: "a", count: 1 }, { facet: "b", count: 2 }), noData("2 series")],
  [rows({ count: 1, average: 2 }), error("several numbers")],
  [{ errors: [{ message: "bad key NRAK-0123456789" }] }, error("bad key [redacted]")],
  [
    { errors: [{ message: "slow down", extensions: { errorClass: "TOO_MANY_REQUESTS" } }] },
    expect.objectContaining({ kind: "throttled" }),
  ],
])("reads %j", async (body, reading) => {
  expect((await ask(body)).reading).toEqual(reading);
});

it("refuses a window of the query's own, and keeps a value within its quotes", async () => {
  const { provider, reading, requests } = await ask(rows(), `${QUERY} SINCE 1 hour ago`);
  expect([reading, requests]).toEqual([error("leave SINCE out"), []]);
  expect(provider.escape("a' OR 'b")).toBe("a\\' OR \\'b");
});
