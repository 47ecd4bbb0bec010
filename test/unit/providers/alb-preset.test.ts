import { expect, test, vi } from "vitest";
import { withPresetQueries } from "../../../shared/core/analysis/presets.ts";
import { fill } from "../../../shared/core/analysis/variables.ts";
import { startCloudWatch } from "../../stand-ins/cloudwatch.ts";
import { forThisTest, open, WINDOW } from "./open.ts";

const variables = {
  loadBalancer: "app/shop/50dc",
  "canary.targetGroup": "targetgroup/new/1",
  "stable.targetGroup": "targetgroup/old/2",
};

const metricOf = (preset: object) =>
  withPresetQueries({ name: "m", provider: "cw", preset: { source: "alb", ...preset } }, true);

/** What CloudWatch is asked: each metric in a line, and then the expression over them. */
async function asked(query: string, side?: "canary" | "stable"): Promise<string[]> {
  const { url, requests } = await forThisTest(startCloudWatch({}));
  vi.stubEnv("AWS_ENDPOINT_URL_CLOUDWATCH", url);
  const provider = await open({ cloudwatch: {} });
  await provider.read(fill(query, { variables, windowLength: 60_000, side, escape: provider.escape }), WINDOW);
  return JSON.parse(requests[0].body).MetricDataQueries.map(({ Expression, MetricStat }) => {
    if (Expression) return Expression;
    const { Namespace, MetricName, Dimensions } = MetricStat.Metric;
    return [Namespace, MetricName, MetricStat.Stat, ...Dimensions.map(({ Name, Value }) => `${Name}=${Value}`)].join(
      " ",
    );
  });
}

const series = (what: string, group = "new/1") =>
  `AWS/ApplicationELB ${what} LoadBalancer=app/shop/50dc TargetGroup=targetgroup/${group}`;

test("the success rate is that of the canary's target group, and no 5xx datapoint means none", async () => {
  expect(await asked(metricOf({ measure: "successRate" }).query)).toEqual([
    series("HTTPCode_Target_5XX_Count Sum"),
    series("RequestCount Sum"),
    "1 - FILL(m1, 0) / m2",
  ]);
});

test("latency is a percentile in milliseconds", async () => {
  expect(await asked(metricOf({ measure: "latency", percentile: 95 }).query)).toEqual([
    series("TargetResponseTime p95"),
    "1000 * m1",
  ]);
});

test.for([
  ["canary", "new/1"],
  ["stable", "old/2"],
] as const)("errors are counted in the %s's own target group", async ([side, group]) => {
  const { bad, total } = metricOf({ measure: "errors" }).compare;
  expect(await asked(bad, side)).toEqual([series("HTTPCode_Target_5XX_Count Sum", group), "FILL(m1, 0)"]);
  expect(await asked(total, side)).toEqual([series("RequestCount Sum", group)]);
});
