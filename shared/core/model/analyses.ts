import type { Analysis, Metric } from "../../contract/analysis.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import type { FieldPath } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Strategy } from "../../contract/strategy.ts";

/** The provider of a metric that is a Job. No config can name one so. */
export const JOB_PROVIDER = "";

/** The strategy as it is carried out: with its templates and presets written out, once they have been. */
export function strategyOf({ strategy, resolvedStrategy }: ReleaseSpec): Strategy | undefined {
  return resolvedStrategy ?? strategy;
}

export function analysesOf(spec: ReleaseSpec): [FieldPath, Analysis][] {
  const { canary, blueGreen } = strategyOf(spec) ?? {};
  const all: [FieldPath, Analysis | undefined][] = [
    [["canary", "analysis"], canary?.analysis],
    ...(canary?.steps ?? []).map(({ analysis }, index): [FieldPath, Analysis | undefined] => [
      ["canary", "steps", index, "analysis"],
      analysis,
    ]),
    [["blueGreen", "prePromotionAnalysis"], blueGreen?.prePromotionAnalysis],
    [["blueGreen", "postPromotionAnalysis"], blueGreen?.postPromotionAnalysis],
  ];
  return all.flatMap(([path, analysis]) => (analysis ? [[["spec", "strategy", ...path], analysis]] : []));
}

export function metricsOf(spec: ReleaseSpec): Metric[] {
  return analysesOf(spec).flatMap(([, { metrics = [] }]) => metrics);
}

export function hasJobs(spec: ReleaseSpec): boolean {
  return metricsOf(spec).some(({ job }) => job);
}

/** Whether a bad value is bad news even while the canary starts. */
export function countsCrashes({ provider, query }: Metric): boolean {
  return provider === PODS_PROVIDER && (query === "restarts" || query === "oomKills");
}

/** A metric's queries, by their path within it. */
export function queriesOf({ query, compare }: Metric): [path: string[], query: string][] {
  if (!compare) return [[["query"], query ?? ""]];
  return (["bad", "total", "value"] as const).flatMap((part) =>
    compare[part] ? [[["compare", part], compare[part]]] : [],
  );
}

/** Every text of a metric that may hold a variable: its queries and its arguments. */
export function queryTextsOf(metric: Metric): string[] {
  return [...queriesOf(metric).map(([, query]) => query), ...Object.values(metric.args ?? {})];
}
