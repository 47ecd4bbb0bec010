import type { Analysis, Metric } from "../../contract/analysis.ts";
import { POD_QUERIES, PODS_PROVIDER } from "../../contract/pod-queries.ts";
import { badField, type FieldPath } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { suggest } from "../../contract/suggest.ts";
import { analysesOf, queriesOf } from "../model/analyses.ts";
import type { Catalog, ProviderTraits } from "../model/preflight.ts";
import { carriesTraffic, exposureAt, stepsOf } from "../model/steps.ts";
import { variablesIn } from "./variables.ts";

/** The providers of these analyses that the catalog lacks, each as `provider "name"`. */
export function missingProviders(analyses: readonly Analysis[], { providers }: Catalog): string[] {
  const names = analyses.flatMap(({ metrics }) => metrics.map(({ provider }) => provider));
  const missing = names.filter((name) => name !== PODS_PROVIDER && !Object.hasOwn(providers, name));
  return [...new Set(missing)].map((name) => `provider "${name}"`);
}

/** The providers and hooks of a Release that the catalog lacks. */
export function missingProvidersAndHooks(spec: ReleaseSpec, catalog: Catalog): string[] {
  const hooks = (spec.strategy?.canary?.steps ?? []).flatMap(({ gate }) => gate?.hook ?? []);
  const missing = hooks.filter((hook) => !catalog.hooks.includes(hook)).map((hook) => `hook "${hook}"`);
  const analyses = analysesOf(spec).map(([, analysis]) => analysis);
  return [...missingProviders(analyses, catalog), ...new Set(missing)];
}

/** Refuses an analysis or a gate that could never be carried out. */
export function checkAnalyses(
  spec: ReleaseSpec,
  catalog: Catalog,
  hasPods: boolean,
  known: (comparing: boolean) => string[],
): void {
  for (const [path, analysis] of analysesOf(spec)) {
    checkAnalysis(analysis, path, catalog, known);
    for (const [index, metric] of analysis.metrics.entries()) checkPlace(hasPods, metric, [...path, "metrics", index]);
  }
  const steps = stepsOf(spec);
  if (spec.strategy?.canary?.analysis && !steps.some((_, index) => carriesTraffic(exposureAt(steps, index)))) {
    throw badField(
      "spec.strategy.canary.analysis",
      "would never run, as no step gives the canary traffic; add a setWeight",
    );
  }
  for (const [index, { gate }] of (spec.strategy?.canary?.steps ?? []).entries()) {
    if (!gate || catalog.hooks.includes(gate.hook)) continue;
    const fix =
      catalog.hooks.length > 0 ? suggest(gate.hook, catalog.hooks) : "add it under hooks in baton.config.yaml";
    throw badField(
      ["spec", "strategy", "canary", "steps", index, "gate", "hook"],
      `there is no hook "${gate.hook}"; ${fix}`,
    );
  }
}

export function checkAnalysis(
  { metrics }: Analysis,
  at: FieldPath,
  catalog: Catalog,
  known: (comparing: boolean) => string[],
): void {
  for (const [index, metric] of metrics.entries()) {
    const path = [...at, "metrics", index];
    const { provider, compare } = metric;
    if (provider === PODS_PROVIDER) {
      checkPodsQuery(metric, path);
      continue;
    }
    if (!Object.hasOwn(catalog.providers, provider)) {
      const names = [...Object.keys(catalog.providers), PODS_PROVIDER];
      throw badField(
        [...path, "provider"],
        `baton.config.yaml has no provider "${provider}"; ${suggest(provider, names)}`,
      );
    }
    for (const [field, query] of queriesOf(metric)) {
      const problem = queryProblem(query, known(compare !== undefined), compare && catalog.providers[provider]);
      if (problem) throw badField([...path, ...field], problem);
    }
  }
}

function checkPodsQuery({ query = "", compare }: Metric, path: FieldPath): void {
  if (compare) throw badField([...path, "compare"], "the pods provider takes a query with min or max");
  if ((POD_QUERIES as readonly string[]).includes(query)) return;
  throw badField([...path, "query"], `the pods provider has no query "${query}"; ${suggest(query, POD_QUERIES)}`);
}

function queryProblem(
  query: string,
  known: readonly string[],
  comparing: ProviderTraits | undefined,
): string | undefined {
  const used = variablesIn(query);
  const unknown = used.find((name) => !known.includes(name));
  if (unknown !== undefined) return `there is no variable {{${unknown}}} here; ${suggest(unknown, known)}`;
  if (!comparing) return undefined;
  if (!used.some((name) => name.startsWith("side."))) {
    return "is run for the canary and for stable, so it must tell them apart, as with {{side.hash}} or {{side.service}}";
  }
  return comparing.windowInQuery && !used.includes("window")
    ? "must look back over {{window}}, or a sample would count twice"
    : undefined;
}

function checkPlace(hasPods: boolean, { provider, compare }: Metric, path: FieldPath): void {
  if (provider === PODS_PROVIDER && !hasPods) {
    throw badField([...path, "provider"], "this target has no pods of its own; use a provider of the config");
  }
  if (compare && path.includes("postPromotionAnalysis")) {
    throw badField([...path, "compare"], "stable has no traffic to compare with after the switch; use min or max");
  }
}

/** The lags of the providers that the Release uses, where they have any. */
export function lagsOf(spec: ReleaseSpec, { providers }: Catalog): Record<string, number> | undefined {
  const used = analysesOf(spec).flatMap(([, { metrics }]) => metrics.map(({ provider }) => provider));
  const lags = used.map((name) => [name, providers[name]?.lag ?? 0] as const).filter(([, lag]) => lag > 0);
  return lags.length > 0 ? Object.fromEntries(lags) : undefined;
}
