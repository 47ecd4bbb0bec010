import { describe, expect, it, vi } from "vitest";
import { type CloudWatchWorld, startCloudWatch } from "../../stand-ins/cloudwatch.ts";
import { AWS_KEYS, error, forThisTest, NOON, noData, open, value, WINDOW } from "./open.ts";

const REQUESTS = "METRIC(AWS/ApplicationELB, RequestCount, Sum, LoadBalancer=app/shop/50dc)";

async function start(world: CloudWatchWorld, config: object = { cloudwatch: {} }) {
  const { url, requests } = await forThisTest(startCloudWatch(world));
  vi.stubEnv("AWS_ENDPOINT_URL_CLOUDWATCH", url);
  return { provider: await open(config), requests, sent: () => JSON.parse(requests[0]?.body ?? "") };
}

describe("metrics", () => {
  it("asks for one datapoint that ends an offset ago", async () => {
    const { provider, sent, requests } = await start({}, { cloudwatch: { region: "us-east-2", offset: "2m" } });
    await provider.read(REQUESTS, { from: NOON - 290_000, to: NOON + 10_000 });
    const Dimensions = [{ Name: "LoadBalancer", Value: "app/shop/50dc" }];
    const Metric = { Namespace: "AWS/ApplicationELB", MetricName: "RequestCount", Dimensions };
    expect(sent()).toEqual({
      StartTime: NOON / 1000 - 420,
      EndTime: NOON / 1000 - 120,
      MetricDataQueries: [{ Id: "m1", MetricStat: { Metric, Stat: "Sum", Period: 300 }, ReturnData: true }],
    });
    expect(requests[0]?.headers.authorization).toContain("/us-east-2/monitoring/");
  });

  it("counts each datapoint in exactly one of consecutive windows", async () => {
    const points = new Map(Array.from({ length: 10 }, (_, minute) => [NOON / 1000 + 60 * minute, 2 ** minute]));
    const { provider } = await start({ points });
    let [from, total] = [NOON, 0];
    for (const seconds of [181, 30, 30, 95, 61, 7, 200, 60, 300]) {
      const reading = await provider.read(REQUESTS, { from, to: from + 1000 * seconds });
      if (reading.kind === "value") total += reading.value;
      from += 1000 * seconds;
    }
    expect(total).toBe(2 ** 10 - 1);
  });

  it("does metric math, with escaped values intact", async () => {
    const { provider, sent } = await start({});
    const name = `a", b=\\ METRIC(x) 'c'`;
    await provider.read(
      `FILL(METRIC(Shop, "Bad ones", Sum, Cluster="${provider.escape(name)}"), 0) / ${REQUESTS}`,
      WINDOW,
    );
    expect(sent().MetricDataQueries).toMatchObject([
      { ReturnData: false, MetricStat: { Metric: { MetricName: "Bad ones", Dimensions: [{ Value: name }] } } },
      { ReturnData: false },
      { ReturnData: true, Expression: "FILL(m1, 0) / m2" },
    ]);
  });

  it.each([`SUM(SEARCH('{Shop} "METRIC(x)"', 'Sum'))`, 'SELECT MAX(Latency) FROM "Shop"'])(
    "passes on %s",
    async (query) => {
      const { provider, sent } = await start({});
      await provider.read(query, WINDOW);
      expect(sent().MetricDataQueries).toEqual([{ Id: "result", Expression: query, Period: 60, ReturnData: true }]);
    },
  );

  it.each(["METRIC(Shop, Errors)", "METRIC(Shop, Errors, Sum, extra)", "METRIC(Shop, Errors, Sum, A=b c)"])(
    "refuses %s",
    async (query) => {
      expect(await (await start({})).provider.read(query, WINDOW)).toEqual(error("write METRIC("));
    },
  );

  const complete = { Label: "a", StatusCode: "Complete" as const, Values: [5] };
  const partial = { ...complete, StatusCode: "PartialData" as const };
  it.each<[string, CloudWatchWorld["pages"], object]>([
    ["a series over two pages", [[{ ...partial, Values: [] }], [complete]], value(5)],
    ["a second series on a later page", [[complete], [{ ...complete, Label: "b" }]], noData("2 series")],
    ["partial data", [[partial]], noData("partial")],
    ["no series", [[]], noData("no series")],
    ["no datapoint", [[{ ...complete, Values: [] }]], noData("no datapoint")],
    ["several datapoints", [[partial], [complete]], noData("several datapoints")],
    ["a warning", [[{ ...complete, Messages: [{ Code: "ArithmeticError", Value: "by 0" }] }]], noData("by 0")],
    ["a forbidden result", [[{ ...complete, StatusCode: "Forbidden" }]], error("Forbidden")],
    ["too many pages", Array(30).fill([partial]), error("more than 20 pages")],
    ["too large a reply", [[{ ...complete, Label: "a".repeat(2 << 20) }]], error("larger than 1 MiB")],
  ])("reads %s", async (_, pages, reading) => {
    expect(await (await start({ pages })).provider.read(REQUESTS, WINDOW)).toEqual(reading);
  });

  it("reports a refusal without the session token that it quotes", async () => {
    const refusal = { status: 403, code: "InvalidSignatureException", message: `token:${AWS_KEYS.sessionToken}` };
    const { provider } = await start({ error: refusal });
    expect(await provider.read(REQUESTS, WINDOW)).toEqual(error("InvalidSignatureException: token:[redacted]"));
  });
});

describe("alarms", () => {
  const world = {
    metricAlarms: { calm: "OK", "slow, eu": "ALARM", fresh: "INSUFFICIENT_DATA" },
    compositeAlarms: { overall: "ALARM" },
    logAlarms: { panics: "ALARM" },
  };

  it.each([
    ["panics", value(1)],
    ["calm", value(0)],
    ["calm, slow\\, eu\noverall, overall", value(2)],
    ["calm, fresh", noData("INSUFFICIENT_DATA in fresh")],
    ["overall, fresh", value(1)],
    ["calm, typo", error("no alarm typo")],
    [" , ", error("give 1 to 100")],
  ])("reads %j", async (query, reading) => {
    expect(await (await start(world, { cloudwatchAlarms: {} })).provider.read(query, WINDOW)).toEqual(reading);
  });

  it("keeps an escaped name whole", async () => {
    const { provider } = await start(world, { cloudwatchAlarms: {} });
    expect(await provider.read(provider.escape("slow, eu"), WINDOW)).toEqual(value(1));
  });
});
