import type { Metric } from "../../contract/analysis.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Claim } from "../../contract/release-status.ts";
import { targetKind } from "../model/release.ts";

export type Side = "canary" | "stable";
export type Variables = Readonly<Record<string, string | undefined>>;

/** ARNs, where the router is an ALB. */
export interface LoadBalancerNames {
  readonly loadBalancer?: string;
  readonly canary?: string;
  readonly stable?: string;
}

export interface Facts {
  readonly cluster: string;
  readonly namespace: string;
  readonly release: string;
  readonly spec: ReleaseSpec;
  readonly claim: Claim;
  readonly alb?: LoadBalancerNames;
}

const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g;
/** The quoted regular expression of a PromQL label matcher. */
const REGEX_MATCHER = /[=!]~\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')/g;

/** The API server cuts a generated name's prefix to this. */
const POD_PREFIX_LENGTH = 58;

export function variablesIn(query: string): string[] {
  return [...query.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** The variables that a Release with these settings has. */
export function variableNames(spec: ReleaseSpec, hasService: boolean, comparing: boolean): string[] {
  const perSide = [
    ...(targetKind(spec) === "Deployment" ? ["hash", "pods", "workload"] : []),
    ...(spec.router || spec.strategy?.blueGreen?.previewService ? ["service"] : []),
    ...(spec.router?.albIngress ? ["targetGroup"] : []),
  ];
  const sides = comparing ? ["side", "canary", "stable"] : ["canary", "stable"];
  return [
    ...["cluster", "namespace", "release", "target", "window"],
    ...(hasService ? ["service"] : []),
    ...(spec.router?.albIngress ? ["loadBalancer"] : []),
    ...sides.flatMap((side) => perSide.map((name) => `${side}.${name}`)),
  ];
}

export function variablesOf({ cluster, namespace, release, spec, claim, alb }: Facts): Variables {
  const { name: target } = spec.target;
  const [main] = claim.services;
  // CloudWatch's dimensions take the end of an ARN.
  const suffix = (arn: string | undefined): string | undefined =>
    arn
      ?.split(":")
      .at(-1)
      ?.replace(/^loadbalancer\//, "");
  return {
    cluster,
    namespace,
    release,
    target,
    service: targetKind(spec) === "Service" ? target : main,
    loadBalancer: suffix(alb?.loadBalancer),
    "canary.hash": claim.canaryHash,
    "canary.pods": claim.canaryReplicaSet && podPattern(claim.canaryReplicaSet),
    "canary.workload": claim.canary,
    "canary.service": claim.backends?.canary ?? claim.previewService,
    "canary.targetGroup": suffix(alb?.canary),
    "stable.hash": claim.stableHash,
    "stable.pods": claim.stableHash && podPattern(`${target}-${claim.stableHash}`),
    "stable.workload": target,
    "stable.service": claim.backends?.stable ?? main,
    "stable.targetGroup": suffix(alb?.stable),
  };
}

/** Uses no more of a regular expression than Datadog can turn into a wildcard. */
function podPattern(replicaSet: string): string {
  return `${escapeRegex(`${replicaSet}-`.slice(0, POD_PREFIX_LENGTH))}.*`;
}

/** A regular expression that matches only this text, in RE2 and in JavaScript. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Replaces each `{{name}}`. `inRegex` says whether it stands in the regular expression of a label matcher. */
export function replaceVariables(query: string, valueFor: (name: string, inRegex: boolean) => string): string {
  const matchers = [...query.matchAll(REGEX_MATCHER)];
  return query.replace(PLACEHOLDER, (_, name: string, at: number) =>
    valueFor(
      name,
      matchers.some(({ index, 0: matcher }) => index < at && at < index + matcher.length),
    ),
  );
}

/** Before there is a canary, stable's values stand in for its own, so that a query can be tried. */
export function withStableAsCanary(variables: Variables): Variables {
  const entries = Object.keys(variables).map((name) => [name, variables[name.replace(/^canary\./, "stable.")]]);
  return Object.fromEntries(entries);
}

export interface Filling {
  readonly variables: Variables;
  readonly windowLength: number;
  readonly side?: Side;
  readonly escape: (value: string) => string;
}

/** Throws if a variable has no value: an empty one would match other series, or none. */
export function fill(query: string, { variables, windowLength, side, escape: escaped }: Filling): string {
  return replaceVariables(query, (name, inRegex) => {
    if (name === "window") return `${Math.round(windowLength / 1000)}s`;
    const value = variables[name.replace(/^side\./, `${side}.`)];
    if (value === undefined) throw new Error(`{{${name}}} has no value`);
    const isPattern = name.endsWith(".pods");
    return escaped(inRegex && !isPattern ? escapeRegex(value) : value);
  });
}

/** A metric's queries, by their path within it. */
export function queriesOf({ query, compare }: Metric): [path: string[], query: string][] {
  if (!compare) return [[["query"], query ?? ""]];
  return (["bad", "total", "value"] as const).flatMap((part) =>
    compare[part] ? [[["compare", part], compare[part]]] : [],
  );
}
