// Writes a strategy's templates and presets out, so that a Release runs on its own copy of them.
import {
  type Analysis,
  MAX_METRICS,
  type Metric,
  metric as metricSchema,
  type TemplateRef,
} from "../../contract/analysis.ts";
import { analysisTemplateSpec } from "../../contract/analysis-template.ts";
import { MAX_REQUEST_BYTES } from "../../contract/limits.ts";
import { parse } from "../../contract/parse.ts";
import { BadInput, badField, type FieldPath } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Strategy } from "../../contract/strategy.ts";
import { suggest } from "../../contract/suggest.ts";
import { KINDS, type Kind } from "../kubernetes/kinds.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { jsonBytes, pick } from "../kubernetes/values.ts";
import { analysesOf } from "../model/analyses.ts";
import { PLAIN_WORD } from "./checks.ts";
import { withPresetQueries } from "./presets.ts";

export interface AnalysisTemplate extends KubeObject {
  readonly spec: unknown;
}

type Arguments = Readonly<Record<string, string>>;

const ARGUMENT = /\{\{\s*args\.([^{}]*?)\s*\}\}/g;
const ONE_VARIABLE = /^\{\{[^{}]+\}\}$/;

export function kindOfTemplate({ clusterScope }: TemplateRef): Kind {
  return clusterScope ? KINDS.ClusterAnalysisTemplate : KINDS.AnalysisTemplate;
}

export function templateRefs(spec: ReleaseSpec): TemplateRef[] {
  return analysesOf(spec).flatMap(([, { templates = [] }]) => templates);
}

/** Undefined if there is nothing to write out. Throws BadInput for a template or an argument that is missing or wrong. */
export function resolveStrategy(
  spec: ReleaseSpec,
  found: readonly AnalysisTemplate[],
  hasWorkloads: boolean,
): Strategy | undefined {
  const open = analysesOf(spec).filter(
    ([, { templates, metrics }]) => templates || metrics?.some(({ preset }) => preset),
  );
  if (open.length === 0) return undefined;
  const strategy = structuredClone(spec.strategy);
  for (const [path, analysis] of open) {
    const holder = path.slice(2, -1).reduce((parent: unknown, key) => Reflect.get(Object(parent), key), strategy);
    const { templates: _, ...settings } = analysis;
    const metrics = metricsIn(analysis, path, found).map((each) => withPresetQueries(each, hasWorkloads));
    Reflect.set(Object(holder), path.at(-1) ?? "", { ...settings, metrics });
  }
  if (jsonBytes(strategy) <= MAX_REQUEST_BYTES) return strategy;
  throw badField(
    "spec.strategy",
    `is larger than ${MAX_REQUEST_BYTES / 1024} KiB with its templates; use them in fewer steps`,
  );
}

function metricsIn(
  { templates = [], metrics = [], ...own }: Analysis,
  path: FieldPath,
  found: readonly AnalysisTemplate[],
): Metric[] {
  const all = [...metrics];
  for (const [index, ref] of templates.entries()) {
    const at = [...path, "templates", index];
    const { kind } = kindOfTemplate(ref);
    const template = found.find((each) => each.kind === kind && each.metadata.name === ref.name);
    if (!template)
      throw badField([...at, "name"], `there is no ${kind} ${ref.name}; apply it first, or check clusterScope`);
    try {
      all.push(
        ...metricsOfTemplate(template, ref.args ?? {}, Object.keys(own)).map((each) => ({ ...each, template: index })),
      );
    } catch (error) {
      throw error instanceof BadInput ? badField(at, `${kind} ${ref.name}: ${error.message}`) : error;
    }
  }
  const twice = all.find(({ name }, index) => all.findIndex((each) => each.name === name) < index);
  if (twice) throw badField(path, `two metrics are named ${twice.name}; rename one`);
  if (all.length > MAX_METRICS)
    throw badField(path, `has more than ${MAX_METRICS} metrics with its templates; split them over several steps`);
  return all;
}

/** `overridden` are the settings of the analysis that names the template, which win over the template's own. */
function metricsOfTemplate({ spec }: AnalysisTemplate, given: Arguments, overridden: readonly string[]): Metric[] {
  const { args: declared = [], metrics, ...settings } = parse(analysisTemplateSpec, spec, ["spec"]);
  const names = declared.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new BadInput(`it has no argument "${unknown}"; ${names.length > 0 ? suggest(unknown, names) : "remove it"}`);
  const args = {
    ...Object.fromEntries(declared.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
    ...given,
  };
  const missing = names.find((name) => !Object.hasOwn(args, name));
  if (missing) throw new BadInput(`the argument "${missing}" has no value; give it in args`);
  return metrics.map((written, index) => {
    const compares = written.compare !== undefined || written.preset?.measure === "errors";
    const common = pick(settings, (key) => !overridden.includes(key) && !(compares && key === "failureLimit"));
    const metric = parse(metricSchema, withArguments({ ...common, ...written }, args, []), ["spec", "metrics", index]);
    const left = pick(args, (name) => [...JSON.stringify(metric).matchAll(ARGUMENT)].some(([, used]) => used === name));
    return left && !metric.job ? { ...metric, args: left } : metric;
  });
}

/** An argument in a query stays where it is, for its provider to escape. One that is a variable takes its place anywhere. */
function withArguments(value: unknown, args: Arguments, path: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((each) => withArguments(each, args, path));
  if (value instanceof Object)
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, withArguments(each, args, [...path, key])]),
    );
  if (typeof value !== "string") return value;
  return value.replace(ARGUMENT, (reference, name: string) => {
    const text = Object.hasOwn(args, name) ? args[name] : undefined;
    if (text === undefined) throw new BadInput(`it uses {{args.${name}}} without declaring it; add it to spec.args`);
    if (ONE_VARIABLE.test(text)) return text;
    if (path[0] === "query" || path[0] === "compare") return reference;
    if (path[0] !== "job" || !["command", "args"].includes(path.at(-1) ?? "") || PLAIN_WORD.test(text)) return text;
    throw new BadInput(
      `the argument "${name}" could change the Job's command; pass it in env, and use that variable in quotes`,
    );
  });
}
