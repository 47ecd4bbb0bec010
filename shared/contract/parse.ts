import type * as z from "zod";
import { MAX_DEPTH, TOO_DEEP } from "./limits.ts";
import { BadInput, badField, type FieldPath, type Problem, show } from "./problems.ts";

const MAX_PROBLEMS = 10;

/** Parses outside input, or throws BadInput. `at` is where the input sits in its document. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, at: FieldPath = []): z.output<Schema> {
  checkStructure(input, [...at], MAX_DEPTH);
  const result = schema.safeParse(input, { error: explainType });
  if (result.success) return result.data;
  // A misspelt field is usually the cause of the missing one beside it, so it is reported alone.
  const unknown = result.error.issues.filter((issue) => issue.code === "unrecognized_keys");
  const issues = unknown.length > 0 ? unknown : result.error.issues;
  throw new BadInput(issues.slice(0, MAX_PROBLEMS).map((issue) => toProblem(issue, at)));
}

function toProblem(issue: z.core.$ZodIssue, at: FieldPath): Problem {
  const key = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  return { path: [...at, ...(issue.path as FieldPath), ...key], message };
}

const TYPES: Readonly<Record<string, string>> = {
  object: "a mapping ({} if empty)",
  record: "a mapping",
  array: "a list",
  string: "text (put it in quotes)",
  boolean: "true or false",
};

function explainType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is required";
  const expected = TYPES[issue.expected] ?? `a ${issue.expected}`;
  if (issue.input === null) return `has no value; give ${expected}, or remove it`;
  return `expected ${expected}, not ${describeValue(issue.input, issue.expected)}`;
}

/** What stands in place of a whole section may be a pasted token or URL, so only its type is shown. */
function describeValue(value: unknown, expected: string): string {
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  if (!["object", "record", "array"].includes(expected)) return show(value);
  return typeof value === "string" ? "text" : `a ${typeof value}`;
}

function checkStructure(value: unknown, path: FieldPath, depth: number): void {
  if (typeof value === "bigint") throw badField(path, "has more digits than Baton can keep; use a number below 2^53");
  if (typeof value !== "object" || value === null) return;
  if (depth === 0) throw new BadInput(TOO_DEEP);
  // zod would drop this key from some mappings without a word, and pass it on in others.
  if (Object.hasOwn(value, "__proto__")) throw badField([...path, "__proto__"], "cannot be a key; remove it");
  for (const [key, child] of Object.entries(value)) {
    checkStructure(child, [...path, Array.isArray(value) ? Number(key) : key], depth - 1);
  }
}

/** In a patch null removes a field, and a null image is a change that its sender failed to fill in. */
const KEEPS_NULLS = ["patch", "images"];

/** Many JSON encoders write null for a field that is not set. What is too deep is left for `parse` to refuse. */
export function withoutNulls(value: unknown, depth: number = MAX_DEPTH): unknown {
  if (typeof value !== "object" || value === null || depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, depth - 1));
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, child]) => child !== null)
      .map(([key, child]) => [key, KEEPS_NULLS.includes(key) ? child : withoutNulls(child, depth - 1)]),
  );
}
