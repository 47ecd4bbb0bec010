import { FUNCTIONS, QUEUES } from "../../shared/contract/functions.ts";
import type { Metric } from "../../shared/hosts/lambda/metrics.ts";
import { globalName } from "./names.ts";
import { clusterScopes, deadLetters, functionSeries, queueAge, type Series, sweepSeries } from "./series.ts";
import type { Resources, Stack } from "./stack.ts";

type Graph = readonly [title: string, stat: string, series: readonly Series[]];

export function dashboard(stack: Stack): Resources {
  const widgets = graphs(stack)
    .filter(([, , series]) => series.length > 0)
    .map(([title, stat, series]) => ({
      type: "metric",
      width: 8,
      height: 6,
      properties: { title, stat, period: 60, region: stack.region, metrics: series.map(row) },
    }));
  const Properties = { DashboardName: globalName(stack, "overview"), DashboardBody: JSON.stringify({ widgets }) };
  return { Dashboard: { Type: "AWS::CloudWatch::Dashboard", Properties } };
}

function graphs(stack: Stack): Graph[] {
  const byCluster = (metric: Metric): Series[] =>
    clusterScopes(stack).map((cluster) => sweepSeries(stack, metric, cluster));
  const byQueue = (series: typeof queueAge): Series[] => QUEUES.map((queue) => series(stack, queue));
  const byFunction = (metric: Parameters<typeof functionSeries>[1]): Series[] =>
    FUNCTIONS.map(({ name }) => functionSeries(stack, metric, name));
  // In a large fleet one series has a value from each cluster every minute.
  const count = clusterScopes(stack).includes(undefined) ? "Sum" : "Maximum";
  return [
    ["Active Releases", count, byCluster("ActiveReleases")],
    ["Stalled Releases", count, byCluster("StalledReleases")],
    ["Unreachable clusters", count, byCluster("Unreachable")],
    ["Dead letters", "Maximum", byQueue(deadLetters)],
    ["Oldest message (s)", "Maximum", byQueue(queueAge)],
    ["Sweeps and failed chores", "Sum", [sweepSeries(stack, "Sweeps"), ...byCluster("FailedChores")]],
    ["Invocations", "Sum", byFunction("Invocations")],
    ["Crashes and time-outs", "Sum", byFunction("Errors")],
    ["Throttles", "Sum", byFunction("Throttles")],
  ];
}

function row({ namespace, name, dimensions }: Series): string[] {
  return [namespace, name, ...Object.entries(dimensions).flat()];
}
