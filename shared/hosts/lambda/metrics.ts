import type { Instant } from "../../core/kubernetes/time.ts";

export const METRIC_NAMESPACE = "Baton";

/** `Sweeps` is counted by stage, the others by stage and cluster, and in a large fleet by stage as well. */
export type Metric = "Sweeps" | "Unreachable" | "ActiveReleases" | "StalledReleases" | "FailedChores";
export type Counts = Partial<Record<Metric, number>>;
export type Dimensions = { readonly Stage: string; readonly Cluster?: string };

/** A log line in CloudWatch's embedded metric format, which needs no call and no right of its own. */
export function metricLine(dimensions: Dimensions, counts: Counts, time: Instant, alsoByStage = false): string {
  const directive = {
    Namespace: METRIC_NAMESPACE,
    Dimensions: [Object.keys(dimensions), ...(alsoByStage ? [["Stage"]] : [])],
    Metrics: Object.keys(counts).map((Name) => ({ Name, Unit: "Count" })),
  };
  return `${JSON.stringify({ _aws: { Timestamp: time, CloudWatchMetrics: [directive] }, ...dimensions, ...counts })}\n`;
}
