import type * as z from "zod";
import type { Metric } from "../../../shared/contract/analysis.ts";
import { integer } from "../../../shared/contract/fields.ts";
import type { Field } from "../field.ts";
import { goDuration, whole } from "../values.ts";
import { type Arguments, filled } from "./arguments.ts";
import { type Condition, expectedText, intersect, parseCondition, withoutFields } from "./condition.ts";
import { metricQueryOf } from "./provider.ts";
import type { Scope } from "./renaming.ts";

const BETWEEN = "a value that meets neither condition fails, where Argo finds it inconclusive";

export function metricOf(metric: Field, scope: Scope, background: boolean): Metric | undefined {
  const name = metric.at("name").text();
  const probe = metricQueryOf(metric.at("provider"), scope);
  for (const key of probe?.job ? ["successCondition", "failureCondition"] : [])
    metric.at(key).waive("has no effect on a Job, as in Argo");
  const judgement =
    probe &&
    (probe.job ? {} : judgementOf(metric, scope.args, metric.at("provider", "web").present ? probe.query : undefined));
  const schedule = probe && scheduleOf(metric, scope.args, background, probe.job !== undefined);
  if (probe && judgement && schedule) return { name, ...probe, ...judgement, ...schedule };
  return metric.refuse(`metric ${name} is left out`);
}

type Judgement = Pick<Metric, "min" | "max" | "onNoData" | "query">;

type Meaning = "success" | "failure";

function judgementOf(metric: Field, args: Arguments, webQuery: string | undefined): Judgement | undefined {
  const written = (["success", "failure"] as const).filter((meaning) => metric.at(`${meaning}Condition`).text(""));
  if (written.length === 0)
    return metric.refuse("has no successCondition or failureCondition, and Baton needs a limit");
  const texts = written.map((meaning) => filled(metric.at(`${meaning}Condition`), args));
  if (!texts.every((each) => each !== undefined)) return undefined;
  const pointed = webQuery === undefined ? undefined : pointedAtField(webQuery, texts);
  if (!pointed) return limitsOf(metric, written, texts);
  const { query, expressions } = pointed;
  const text = written.join() === "success" ? expectedText(expressions.join()) : undefined;
  if (text !== undefined)
    return { query: `${query} == "${text.replace(/[%"]/g, encodeURIComponent)}"`, min: 1, onNoData: "abort" };
  const limits = limitsOf(metric, written, expressions);
  return limits && { query, ...limits };
}

/** A web query points into the reply, so it takes over the field that the conditions name, unless they name several. */
function pointedAtField(
  query: string,
  conditions: readonly string[],
): { query: string; expressions: string[] } | undefined {
  const parts = conditions.map(withoutFields);
  const [field = "", other] = new Set(parts.flatMap(({ fields }) => fields));
  if (other !== undefined) return undefined;
  return { query: query + field.replaceAll(".", "/"), expressions: parts.map(({ expression }) => expression) };
}

/** The one passing range that the conditions leave. `expressions` are in the order of `written`. */
function limitsOf(metric: Field, written: readonly Meaning[], expressions: readonly string[]): Judgement | undefined {
  // Whatever does not pass fails, so a failing value that cannot pass need not be named.
  const [passing, failing] = expressions.map((each) => parseCondition(each, "success")?.limits);
  const both = passing && failing && intersect([passing, failing]);
  const isImplied = both?.min !== undefined && both.max !== undefined && both.min > both.max;
  if (isImplied) metric.note(BETWEEN);
  const conditions = (isImplied ? written.slice(0, 1) : written).map((meaning, index) =>
    conditionOf(metric.at(`${meaning}Condition`), expressions[index] ?? "", meaning),
  );
  if (!conditions.every((each) => each !== undefined)) return undefined;
  if (conditions.length > 1) metric.note(BETWEEN);
  const limits = intersect(conditions.map((each) => each.limits));
  if (conditions.some(({ guarded }) => guarded)) {
    metric.note("an empty result never passes, whatever the condition made of it; it pauses the Release if it lasts");
    return limits;
  }
  metric.note("no data, NaN or several series never pass, and abort the Release if they last");
  return { ...limits, onNoData: "abort" };
}

function conditionOf(field: Field, expression: string, meaning: Meaning): Condition | undefined {
  const condition = parseCondition(expression, meaning);
  if (condition?.strict) field.note("min and max are inclusive, so a strict limit became the nearest number inside it");
  return condition ?? field.refuse("only comparisons of result with numbers that leave one passing range are imported");
}

function scheduleOf(metric: Field, args: Arguments, background: boolean, isJob: boolean): Partial<Metric> | undefined {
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
  if (!schedule.initialDelay && !isJob)
    metric.note("the first measurement comes after one interval (30s if none), not at once");
  return schedule;
}
