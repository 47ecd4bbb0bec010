import type * as z from "zod";
import type { Analysis, Metric } from "../../../shared/contract/analysis.ts";
import { flag, integer } from "../../../shared/contract/fields.ts";
import type { Conversion } from "../conversion.ts";
import type { Field } from "../field.ts";
import { goDuration, whole } from "../values.ts";
import { type Arguments, argumentsOf, filled } from "./arguments.ts";
import { type Condition, intersect, parseCondition } from "./condition.ts";
import { metricQueryOf, type Names, type Scope } from "./provider.ts";

export interface Context {
  readonly conversion: Conversion;
  readonly names: Names;
}

/** Nothing if there is no analysis here, or none of its metrics can be carried over. */
export function analysisOf(field: Field, { conversion, names }: Context, background = false): Analysis | undefined {
  if (!field.present) return undefined;
  const templates = [...templatesOf(field, conversion)].map((root) => root.at("spec"));
  const holders = [...templates, field];
  const args = new Map(holders.flatMap((holder) => [...argumentsOf(holder.at("args"), conversion)]));
  const dryRuns = holders.flatMap((holder) => holder.at("dryRun").items());
  for (const holder of holders)
    holder.at("measurementRetention").waive("Baton keeps each metric's last 20 measurements");
  field.at("analysisRunMetadata").waive("there are no AnalysisRuns; measurements are in the Release's status");
  const scope = { args, names, connections: conversion.connections };
  const metrics = templates
    .flatMap((template) => template.at("metrics").items())
    .flatMap((metric) => metricOf(metric, scope, background) ?? []);
  const dryNames = dryRuns.map((each) => dryRunName(each.at("metricName")));
  const isDry = ({ name }: Metric): boolean => dryNames.includes(name) || dryNames.includes(".*");
  if (metrics.length === 0) return field.refuse("has no metric that can be imported");
  return { metrics: metrics.map((metric) => (isDry(metric) ? { ...metric, dryRun: true } : metric)) };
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

function metricOf(metric: Field, scope: Scope, background: boolean): Metric | undefined {
  const name = metric.at("name").text();
  const probe = metricQueryOf(metric.at("provider"), scope);
  const judgement = probe && limitsOf(metric, scope.args);
  const schedule = probe && scheduleOf(metric, scope.args, background);
  if (probe && judgement && schedule) return { name, ...probe, ...judgement, ...schedule };
  return metric.refuse(`metric ${name} is left out`);
}

function limitsOf(metric: Field, args: Arguments): Pick<Metric, "min" | "max" | "onNoData"> | undefined {
  const written = (["success", "failure"] as const).filter((meaning) => metric.at(`${meaning}Condition`).text(""));
  if (written.length === 0)
    return metric.refuse("has no successCondition or failureCondition, and Baton needs a limit");
  const conditions = written.map((meaning) => conditionOf(metric.at(`${meaning}Condition`), args, meaning));
  if (!conditions.every((each) => each !== undefined)) return undefined;
  if (conditions.length > 1)
    metric.note("a value that meets neither condition fails, where Argo finds it inconclusive");
  const limits = intersect(conditions.map((each) => each.limits));
  if (conditions.some(({ guarded }) => guarded)) {
    metric.note("an empty result never passes, whatever the condition made of it; it pauses the Release if it lasts");
    return limits;
  }
  metric.note("no data, NaN or several series never pass, and abort the Release if they last");
  return { ...limits, onNoData: "abort" };
}

function conditionOf(field: Field, args: Arguments, meaning: "success" | "failure"): Condition | undefined {
  const expression = filled(field, args);
  if (expression === undefined) return undefined;
  const condition = parseCondition(expression, meaning);
  if (condition?.strict) field.note("min and max are inclusive, so a strict limit became the nearest number inside it");
  return condition ?? field.refuse("only comparisons of result with numbers that leave one passing range are imported");
}

function scheduleOf(metric: Field, args: Arguments, background: boolean): Partial<Metric> | undefined {
  let complete = true;
  const setting = <Schema extends z.ZodType>(key: string, schema: Schema): z.output<Schema> | undefined => {
    const text = filled(metric.at(key), args, "");
    complete &&= text !== undefined;
    return text ? metric.at(key).need(schema, text) : undefined;
  };
  const interval = setting("interval", goDuration);
  const schedule = {
    interval,
    initialDelay: setting("initialDelay", goDuration),
    count: setting("count", whole) || (interval ? undefined : 1),
    failureLimit: setting("failureLimit", integer(-1, 2 ** 31)),
    inconclusiveLimit: setting("inconclusiveLimit", whole),
    consecutiveErrorLimit: setting("consecutiveErrorLimit", whole),
  };
  if (!complete) return undefined;
  if (schedule.failureLimit === -1)
    return metric.at("failureLimit").refuse("Baton always limits failures; give a number");
  if (!schedule.count && !background) return metric.at("interval").refuse("never ends without a count; give one");
  if (schedule.count && schedule.failureLimit) {
    metric.at("count").note("Argo counts failed measurements too and Baton only passes, so each failure adds one");
  }
  if (schedule.count && background) metric.note("a background metric goes on measuring after its count");
  if (!schedule.initialDelay) metric.note("the first measurement comes after one interval (30s if none), not at once");
  return schedule;
}
