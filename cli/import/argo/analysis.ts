import type { Analysis, Metric, TemplateRef } from "../../../shared/contract/analysis.ts";
import { flag } from "../../../shared/contract/fields.ts";
import type { AnalysisTemplate } from "../../../shared/core/analysis/templates.ts";
import type { Conversion } from "../conversion.ts";
import type { Field } from "../field.ts";
import { argumentsOf, referencesIn } from "./arguments.ts";
import { metricOf } from "./metric.ts";
import { type Names, portableArguments, type Scope } from "./renaming.ts";

export interface Context {
  readonly conversion: Conversion;
  readonly names: Names;
  /** Collects those that the policy names. */
  readonly templates: Set<AnalysisTemplate>;
}

/** Nothing if there is no analysis here, or none of its metrics can be carried over. */
export function analysisOf(field: Field, context: Context, background = false): Analysis | undefined {
  if (!field.present) return undefined;
  const { conversion, names } = context;
  const roots = [...templatesOf(field, conversion)];
  const holders = [...roots.map((root) => root.at("spec")), field];
  const args = new Map(holders.flatMap((holder) => [...argumentsOf(holder.at("args"), conversion)]));
  const dryNames = holders
    .flatMap((holder) => holder.at("dryRun").items())
    .map((each) => dryRunName(each.at("metricName")));
  const isDry = ({ name }: Metric): boolean => dryNames.includes(name) || dryNames.includes(".*");
  for (const holder of holders)
    holder.at("measurementRetention").waive("Baton keeps each metric's last 20 measurements");
  field.at("analysisRunMetadata").waive("there are no AnalysisRuns; measurements are in the Release's status");
  const scope = { args, names, connections: conversion.connections };
  const templates = roots.flatMap((root) => {
    const metrics = root
      .at("spec", "metrics")
      .items()
      .flatMap((metric) => metricOf(metric, scope, background) ?? []);
    const marked = metrics.map((metric) => (isDry(metric) ? { ...metric, dryRun: true } : metric));
    return metrics.length > 0 ? referTo(root, marked, scope, context) : [];
  });
  return templates.length > 0 ? { templates } : field.refuse("has no metric that can be imported");
}

/** A template with one Rollout's values written in is named after that too, so that it replaces no other's. */
function referTo(root: Field, metrics: Metric[], scope: Scope, { conversion, templates }: Context): TemplateRef {
  const argumentsIn = (value: unknown): string[] =>
    referencesIn(JSON.stringify(value)).flatMap((name) => /^args\.(.*)/.exec(name)?.[1] ?? []);
  const open = argumentsIn(metrics);
  const valued = argumentsIn(root.at("spec", "metrics").value).filter(
    (name) => typeof scope.args.get(name) === "string",
  );
  const isGeneral = open.length === valued.length && metrics.every(({ dryRun }) => !dryRun);
  const clusterScope = (isGeneral && root.at("kind").value === "ClusterAnalysisTemplate") || undefined;
  const args = [...portableArguments(scope)].filter(([name]) => open.includes(name));
  const template = conversion.templates.add(
    clusterScope ? "ClusterAnalysisTemplate" : "AnalysisTemplate",
    [root.at("metadata", "name").value, ...(isGeneral ? [] : [scope.names.rollout])].join("-"),
    clusterScope ? undefined : conversion.namespace,
    { args: args.length > 0 ? args.map(([name]) => ({ name })) : undefined, metrics },
  );
  templates.add(template);
  return { name: template.metadata.name, clusterScope, args: args.length > 0 ? Object.fromEntries(args) : undefined };
}

function templatesOf(holder: Field, conversion: Conversion, found = new Set<Field>()): Set<Field> {
  for (const reference of holder.at("templates").items()) {
    const kind = reference.at("clusterScope").read(flag) ? "ClusterAnalysisTemplate" : "AnalysisTemplate";
    const name = reference.at("templateName").text();
    const manifest = conversion.find(kind, name);
    const root = manifest && conversion.open(manifest);
    if (!root) reference.refuse(`${kind} ${name} is not in the file; add it`);
    else if (!found.has(root)) templatesOf(root.at("spec"), conversion, found.add(root));
  }
  return found;
}

function dryRunName(field: Field): string {
  const name = field.text();
  if (!/^([\w-]+|\.\*)$/.test(name)) field.note("is taken as a name, not a pattern, so other metrics can abort");
  return name;
}
