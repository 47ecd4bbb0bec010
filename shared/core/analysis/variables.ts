import { escapeRegex } from "../kubernetes/values.ts";

export type SideName = "canary" | "stable";
export type Variables = Readonly<Record<string, string | undefined>>;

const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g;
/** The quoted regular expression of a PromQL label matcher. */
const REGEX_MATCHER = /[=!]~\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')/g;

export function variablesIn(query: string): string[] {
  return [...query.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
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
  readonly side?: SideName;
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
