import { escapeRegex } from "../kubernetes/values.ts";

export type SideName = "canary" | "stable";
export type Variables = Readonly<Record<string, string | undefined>>;

const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g;
/** The quoted regular expression of a PromQL label matcher. */
const REGEX_MATCHER = /[=!]~\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')/g;

/** Variables whose values are regular expressions already. */
const PATTERNS = /\.(pods|traefikService|nginxUpstream|envoyCluster)$/;

export function isPattern(name: string): boolean {
  return PATTERNS.test(name);
}

/** The variables that stand outside every quoted string. */
export function unquotedVariablesIn(query: string): string[] {
  return variablesIn(query.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, ""));
}

export function variablesIn(query: string): string[] {
  return [...query.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** Replaces each `{{name}}`. `inRegex` says whether it stands in the regular expression of a label matcher. */
export function replaceVariables(query: string, valueFor: (name: string, inRegex: boolean) => string): string {
  const matchers = [...query.matchAll(REGEX_MATCHER)];
  const inRegex = (at: number): boolean =>
    matchers.some(({ index, 0: text }) => index < at && at < index + text.length);
  return query.replace(PLACEHOLDER, (_, name: string, at: number) => valueFor(name, inRegex(at)));
}

/** Several routes' variables as one set. A pattern then matches any of theirs, and of any other the first route's counts. */
export function joinVariables(sets: readonly (Variables | undefined)[]): Variables {
  const joined: Record<string, string | undefined> = {};
  for (const [name, value] of sets.flatMap((set) => Object.entries(set ?? {}))) {
    const earlier = joined[name];
    joined[name] = earlier && value && isPattern(name) ? `${earlier}|${value}` : (earlier ?? value);
  }
  return joined;
}

/** Before there is a canary, stable's values stand in for its own, so that a query can be tried. */
export function withStableAsCanary(variables: Variables): Variables {
  const entries = Object.keys(variables).map((name) => [name, variables[name.replace(/^canary\./, "stable.")]]);
  return Object.fromEntries(entries);
}

export interface Filling {
  readonly variables: Variables;
  /** A template's arguments, which may have variables in them. */
  readonly args?: Variables;
  readonly windowLength: number;
  readonly side?: SideName;
  readonly escape: (value: string) => string;
}

/** Throws if a variable has no value: an empty one would match other series, or none. */
export function fill(query: string, { variables, args = {}, windowLength, side, escape: escaped }: Filling): string {
  const lookUp = (name: string): string => {
    if (name === "window") return `${Math.round(windowLength / 1000)}s`;
    const value = variables[name.replace(/^side\./, `${side}.`)];
    if (value === undefined) throw new Error(`{{${name}}} has no value`);
    return value;
  };
  return replaceVariables(query, (name, inRegex) => {
    const argument = name.startsWith("args.") ? args[name.slice("args.".length)] : undefined;
    const value = argument === undefined ? lookUp(name) : replaceVariables(argument, lookUp);
    return escaped(inRegex && !isPattern(name) ? escapeRegex(value) : value);
  });
}
