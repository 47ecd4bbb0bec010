import type { Analysis, Metric } from "../../contract/analysis.ts";
import type { FieldPath } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";

export function analysesOf({ strategy }: ReleaseSpec): [FieldPath, Analysis][] {
  const { canary, blueGreen } = strategy ?? {};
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

/** A metric's queries, by their path within it. */
export function queriesOf({ query, compare }: Metric): [path: string[], query: string][] {
  if (!compare) return [[["query"], query ?? ""]];
  return (["bad", "total", "value"] as const).flatMap((part) =>
    compare[part] ? [[["compare", part], compare[part]]] : [],
  );
}
