import type { Analysis, Metric, Preset } from "../../contract/analysis.ts";
import { POD_QUERIES, PODS_PROVIDER } from "../../contract/pod-queries.ts";
import { BadInput, badField, describeProblem, type FieldPath } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { suggest } from "../../contract/suggest.ts";
import { analysesOf, metricsOf, queriesOf } from "../model/analyses.ts";
import type { Catalog, ProviderTraits } from "../model/preflight.ts";
import { carriesTraffic, exposureAt, stepsOf } from "../model/steps.ts";
import { providerKindFor } from "./presets.ts";
import { replaceVariables, unquotedVariablesIn, variablesIn } from "./variables.ts";

/** The providers of these analyses that the catalog lacks, each as `provider "name"`. */
export function missingProviders(analyses: readonly Analysis[], { providers }: Catalog): string[] {
  const names = analyses.flatMap(({ metrics = [] }) => metrics.flatMap(({ provider }) => provider ?? []));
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
    eachMetric(analysis, path, (metric, at) => checkPlace(hasPods, metric, at));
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

/** A problem with a template's metric is put down to the place that names the template. */
export function eachMetric(
  { metrics = [] }: Analysis,
  at: FieldPath,
  check: (metric: Metric, path: FieldPath) => void,
): void {
  for (const [index, metric] of metrics.entries()) {
    const own = [...at, "metrics", index];
    try {
      check(metric, own);
    } catch (error) {
      if (!(error instanceof BadInput) || metric.template === undefined) throw error;
      const problems = error.problems.map(({ path, message }) =>
        describeProblem({ path: path.slice(own.length), message }),
      );
      throw badField([...at, "templates", metric.template], `metric ${metric.name}: ${problems.join("; ")}`);
    }
  }
}

export function checkAnalysis(
  analysis: Analysis,
  at: FieldPath,
  catalog: Catalog,
  known: (comparing: boolean) => string[],
): void {
  eachMetric(analysis, at, (metric, path) => {
    const { provider, compare, preset, args } = metric;
    if (provider === undefined) return;
    if (provider === PODS_PROVIDER && !preset) return checkPodsQuery(metric, path);
    const traits = Object.hasOwn(catalog.providers, provider) ? catalog.providers[provider] : undefined;
    if (!traits && provider !== PODS_PROVIDER) {
      const names = [...Object.keys(catalog.providers), PODS_PROVIDER];
      throw badField(
        [...path, "provider"],
        `baton.config.yaml has no provider "${provider}"; ${suggest(provider, names)}`,
      );
    }
    if (preset) return checkPreset(metric, preset, traits?.kind, known(true), path);
    for (const [field, query] of queriesOf(metric)) {
      const written = replaceVariables(
        query,
        (name) => (name.startsWith("args.") ? args?.[name.slice("args.".length)] : undefined) ?? `{{${name}}}`,
      );
      const problem =
        queryProblem(written, known(compare !== undefined), compare && traits) ?? argumentProblem(query, args, traits);
      if (problem) throw badField([...path, ...field], problem);
    }
  });
}

function checkPreset(
  metric: Metric,
  { source }: Preset,
  kind: string | undefined,
  known: readonly string[],
  path: FieldPath,
): void {
  const needed = providerKindFor(source);
  if (kind !== needed)
    throw badField([...path, "provider"], `the preset ${source} needs a provider of the kind ${needed}`);
  const lacking = queriesOf(metric)
    .flatMap(([, query]) => variablesIn(query))
    .find((name) => !known.includes(name));
  if (!lacking) return;
  throw badField(
    [...path, "preset", "source"],
    `${source} cannot tell this Release's canary from stable, which has no {{${lacking}}}; use its router, or another source`,
  );
}

/** Text that no query language and no shell reads as more than one word. */
export const PLAIN_WORD = /^[\w.:/@-]*$/;

/** In these languages an escape works only within quotes. */
const QUOTING = ["prometheus", "cloudwatch", "newRelic"];

function argumentProblem(query: string, args: Metric["args"], traits: ProviderTraits | undefined): string | undefined {
  const bare = QUOTING.includes(traits?.kind ?? "") ? unquotedVariablesIn(query) : [];
  const loose = Object.entries(args ?? {}).find(
    ([name, value]) => bare.includes(`args.${name}`) && !/^[\w.:]*$/.test(value),
  );
  return (
    loose &&
    `the argument "${loose[0]}" is not one word, and could change the query; put {{args.${loose[0]}}} in quotes`
  );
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
  const used = metricsOf(spec).flatMap(({ provider }) => provider ?? []);
  const lags = used.map((name) => [name, providers[name]?.lag ?? 0] as const).filter(([, lag]) => lag > 0);
  return lags.length > 0 ? Object.fromEntries(lags) : undefined;
}
