// Keeps the literal `env` values of pod templates from readers who may see only their names.

import type { Job } from "./objects.ts";

const HIDDEN = "(hidden)";
const MAX_DEPTH = 100;

/** The fields of an `env` entry that hold no value. Any other may be a misspelt `value`. */
const VALUELESS: readonly string[] = ["name", "valueFrom", "$patch"];

/** Fields whose text may come from an admission webhook or a container, which can quote a value in any form. */
const PROSE: readonly string[] = ["message", "detail", "reason", "error", "output"];

/** A shorter value cannot be told from an ordinary word. */
const LEAST_QUOTED = 8;

/** The different values that each variable has had so far. */
type Seen = Map<string, unknown[]>;

/**
 * A copy of JSON data with placeholders for its `env` values, wherever they stand. The values of one variable are
 * numbered, so that within one copy a change still shows as a change.
 */
export function withoutEnvValues<T>(data: T): T {
  const seen: Seen = new Map();
  const redacted = redact(data, seen, 0);
  const values = [...new Set([...seen.values()].flat())].filter(
    (value): value is string => typeof value === "string" && value.length >= LEAST_QUOTED,
  );
  return (values.length > 0 ? withoutQuotes(redacted, values) : redacted) as T;
}

/** A Job's output without the literal `env` values that its author gave it. */
export function withoutJobValues(output: string, { spec }: Job): string {
  const { containers, initContainers = [] } = spec.template.spec;
  const given = [...containers, ...initContainers]
    .flatMap(({ env = [] }) => env)
    .filter(({ name }) => !name.startsWith("BATON_"));
  return given.reduce(
    (text, { value = "" }) => (value.length >= LEAST_QUOTED ? text.replaceAll(value, HIDDEN) : text),
    output,
  );
}

/** Text without the objects that an error quotes: the API server prints them as JSON or as Go does, whole or cut short. */
export function withoutEchoes(text: string): string {
  const plain = text.replace(/, (\.\.\.)?".*"(\.\.\.)? is not valid JSON/s, "");
  const goMap = /\[*map\[[^\]\s]*:/.exec(plain);
  const object = /\b(value|env)(\\*"\s*:|:\S)/i.test(plain) ? /\{\s*\\*"|\{[A-Z]\w*:/.exec(plain) : null;
  const start = object && object.index < (goMap?.index ?? Infinity) ? object : goMap;
  if (!start) return plain.replace(/(?<![.\w])(env\\*["']?:)\s*(\[|- ).*/s, `$1 ${HIDDEN}`);
  // What follows a whole object says what is wrong with it, and may name a field such as containers[0].
  const [open, close, echo] = start === goMap ? ["[", "]", /^.*(?<!\[\d+)\]/s] : ["{", "}", /^.*\}/s];
  const rest = plain.slice(start.index);
  const whole = plain.split(open).length === plain.split(close).length && !rest.includes("…") && echo.test(rest);
  return plain.slice(0, start.index) + HIDDEN + (whole ? rest.replace(echo, "") : "");
}

/** Text that should have been JSON. Nothing tells where its values end, so it is cut before the first could begin. */
export function beforeEnvValues(text: string): string {
  return text.replace(/(env|value).*/is, `$1 ${HIDDEN}`);
}

function redact(data: unknown, seen: Seen, depth: number): unknown {
  if (depth > MAX_DEPTH) return HIDDEN;
  if (typeof data === "string") return redactText(data, seen, depth);
  if (Array.isArray(data)) return data.map((item) => redact(item, seen, depth + 1));
  if (!isMapping(data)) return data;
  return mapFields(data, (key, child) => {
    if (key.toLowerCase() === "env" && (Array.isArray(child) || "name" in data || "image" in data)) {
      return redactEnv(child, seen);
    }
    const place = key === "from" || key === "to" ? /\.env(?:\[(.*)\](\.value)?)?$/s.exec(String(data.path)) : null;
    if (!place) return redact(child, seen, depth + 1);
    // One side of a Difference, whose path ends at the list, at an entry or at its value.
    const [, name, isValue] = place;
    if (name === undefined) return redactEnv(child, seen);
    return isValue ? placeholder(name, child, seen) : redactEntry(child, seen);
  });
}

/** An annotation such as kubectl's last-applied one, or an SNS envelope, holds a whole document as text. */
function redactText(text: string, seen: Seen, depth: number): string {
  if (!/^\s*[{["]/.test(text) || !/env|\\u00/i.test(text)) return withoutEchoes(text);
  try {
    return JSON.stringify(redact(JSON.parse(text), seen, depth + 1));
  } catch {
    return withoutEchoes(text);
  }
}

/** A refused request may have `env` as a mapping, or as NAME=value. A label that is called `env` has no "=". */
function redactEnv(env: unknown, seen: Seen): unknown {
  if (Array.isArray(env)) return env.map((entry) => redactEntry(entry, seen));
  return typeof env === "string" && !/[=:]/.test(env) ? env : redactEntry(env, seen);
}

function redactEntry(entry: unknown, seen: Seen): unknown {
  if (typeof entry === "string") {
    const [, name = "", value] = /^(?:(\w+)=)?(.*)$/s.exec(entry) ?? [];
    return `${name && `${name}=`}${placeholder(name, value, seen)}`;
  }
  if (!isMapping(entry)) return placeholder("", entry, seen);
  const name = typeof entry.name === "string" ? entry.name : undefined;
  return mapFields(entry, (key, child) => (VALUELESS.includes(key) ? child : placeholder(name ?? key, child, seen)));
}

function placeholder(name: string, value: unknown, seen: Seen): unknown {
  if (value === undefined || value === null) return value;
  const values = seen.get(name) ?? [];
  if (!values.includes(value)) seen.set(name, [...values, value]);
  return `(hidden ${(seen.get(name) ?? []).indexOf(value) + 1})`;
}

/** A value that also stands in another field, as the name of a Service does, is no secret and stays. */
function withoutQuotes(data: unknown, values: readonly string[]): unknown {
  const visible = JSON.stringify(mapProse(data, () => ""));
  const longestFirst = values.toSorted((a, b) => b.length - a.length);
  const isQuoted = (text: string, value: string): boolean => text.includes(value) && !visible.includes(value);
  return mapProse(data, (prose) =>
    longestFirst.reduce((text, value) => (isQuoted(text, value) ? text.replaceAll(value, HIDDEN) : text), prose),
  );
}

function mapProse(data: unknown, change: (text: string) => string): unknown {
  return JSON.parse(JSON.stringify(data), (key, child) =>
    typeof child === "string" && PROSE.includes(key) ? change(child) : child,
  );
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function mapFields(mapping: object, change: (key: string, child: unknown) => unknown): object {
  return Object.fromEntries(Object.entries(mapping).map(([key, child]) => [key, change(key, child)]));
}
