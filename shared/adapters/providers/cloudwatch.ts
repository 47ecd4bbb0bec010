import { type GetMetricDataOutput, type MetricDataResult, paginateGetMetricData } from "@aws-sdk/client-cloudwatch";
import type { CloudWatchConfig } from "../../contract/config/providers.ts";
import type { Reading } from "../../contract/reading.ts";
import type { AwsAccess } from "../aws/access.ts";
import { allPages, cloudWatchClient } from "./cloudwatch-client.ts";
import { metricDataQueries } from "./cloudwatch-query.ts";
import { timingOf } from "./needs.ts";
import { failed, measured, noData, onlySeries, type ProviderDriver, whenSettled } from "./provider.ts";

export function cloudWatchProvider(config: CloudWatchConfig, aws: AwsAccess): ProviderDriver {
  return {
    escape: (value) => value.replace(/[\\"'()]/g, "\\$&"),
    read: (query, window, call) =>
      whenSettled(window, timingOf({ cloudwatch: config }), async ({ from, to }) => {
        // With the window as its period CloudWatch aggregates, which is the only way to get a true percentile.
        const MetricDataQueries = metricDataQueries(query, (to - from) / 1000);
        const input = { StartTime: new Date(from), EndTime: new Date(to), MetricDataQueries };
        const client = cloudWatchClient(config.region, aws, call);
        return interpret(await allPages(paginateGetMetricData({ client }, input)));
      }),
  };
}

function interpret(pages: readonly GetMetricDataOutput[]): Reading {
  const results = pages.flatMap(({ MetricDataResults = [] }) => MetricDataResults);
  const notes = [...pages, ...results].flatMap(({ Messages = [] }) => Messages.map((m) => `${m.Code}: ${m.Value}`));
  const broken = results.find(({ StatusCode }) => StatusCode === "Forbidden" || StatusCode === "InternalError");
  if (broken) return failed([`CloudWatch marked the result ${broken.StatusCode}`, ...notes].join("; "));
  if (notes.length > 0) return noData(`the result may be incomplete: ${notes.join("; ")}`);
  return onlySeries(joinPages(pages), ({ StatusCode, Values = [] }) => {
    const [value, ...more] = Values;
    if (StatusCode !== "Complete") return noData("CloudWatch has only partial data for the window");
    if (value === undefined) return noData("the window has no datapoint; check the dimensions, or raise the offset");
    return more.length > 0 ? noData("the window has several datapoints; leave the period out") : measured(value);
  });
}

/** A series that goes on in the next page is marked PartialData in this one. */
function joinPages(pages: readonly GetMetricDataOutput[]): MetricDataResult[] {
  const series: MetricDataResult[] = [];
  for (const { MetricDataResults = [] } of pages) {
    const open = series.filter(({ StatusCode }) => StatusCode === "PartialData");
    for (const result of MetricDataResults) {
      const start = open.find(({ Label }) => Label === result.Label);
      if (start) Object.assign(start, result, { Values: [...(start.Values ?? []), ...(result.Values ?? [])] });
      else series.push({ ...result });
    }
  }
  return series;
}
