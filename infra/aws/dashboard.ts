import { FUNCTIONS, QUEUES } from "../../shared/contract/functions.ts";
import type { Metric } from "../../shared/hosts/lambda/metrics.ts";
import { globalName, physicalName } from "./names.ts";
import { deadLetters, queueAge, type Series, sweepSeries } from "./series.ts";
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
    Object.keys(stack.config.clusters ?? {}).map((cluster) => sweepSeries(stack, metric, cluster));
  const byQueue = (series: typeof queueAge): Series[] => QUEUES.map((queue) => series(stack, queue));
  const byFunction = (metric: string): Series[] =>
    FUNCTIONS.map(({ name }) => ({
      namespace: "AWS/Lambda",
      name: metric,
      dimensions: { FunctionName: physicalName(stack, name) },
    }));
  return [
    ["Active Releases", "Maximum", byCluster("ActiveReleases")],
    ["Stalled Releases", "Maximum", byCluster("StalledReleases")],
    ["Unreachable clusters", "Maximum", byCluster("Unreachable")],
    ["Dead letters", "Maximum", byQueue(deadLetters)],
    ["Oldest message (s)", "Maximum", byQueue(queueAge)],
    ["Sweeps and failed chores", "Sum", [sweepSeries(stack, "Sweeps"), ...byCluster("FailedChores")]],
    ["Invocations", "Sum", byFunction("Invocations")],
    ["Crashes and time-outs", "Sum", byFunction("Errors")],
  ];
}

function row({ namespace, name, dimensions }: Series): string[] {
  return [namespace, name, ...Object.entries(dimensions).flat()];
}
