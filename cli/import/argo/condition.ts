// Argo judges a measurement by expressions, and Baton by an inclusive min and max.

export interface Limits {
  readonly min?: number;
  readonly max?: number;
}

export interface Condition {
  /** The values that pass. */
  readonly limits: Limits;
  /** Whether a limit had to be moved to leave out its own value. */
  readonly strict: boolean;
  /** Whether the expression said what to make of an empty result. */
  readonly guarded: boolean;
}

const RESULT = String.raw`result(?:\[0\])?`;
const NUMBER = String.raw`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const WRAPPER = new RegExp(String.raw`asFloat\((${RESULT})\)|default\((${RESULT}),${NUMBER}\)`, "g");
const FORWARD = new RegExp(`^${RESULT}([<>]=?|[=!]=)(${NUMBER}|true|false)$`);
const BACKWARD = new RegExp(`^(${NUMBER})([<>]=?|[=!]=)${RESULT}$`);
const EMPTY = new RegExp(String.raw`^(len\(result\)==0|isNaN\(${RESULT}\)|isNil\(result\)|result==nil)$`);
const FILLED = new RegExp(String.raw`^(len\(result\)(>0|!=0|>=1|==1)|!isNaN\(${RESULT}\)|result!=nil)$`);

const MIRRORED: Readonly<Record<string, string>> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };
const NEGATED: Readonly<Record<string, string>> = {
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
  "==": "!=",
  "!=": "==",
};

/** Nothing, unless the values that pass form one range. Baton never passes an empty result, so tests for one drop out. */
export function parseCondition(expression: string, meaning: "success" | "failure"): Condition | undefined {
  const compact = expression
    .replace(/\band\b/g, "&&")
    .replace(/\bor\b/g, "||")
    .replace(/\s+/g, "");
  const written = compact
    .replace(WRAPPER, "$1$2")
    .split("||")
    .map((part) => part.split("&&").map(unbracketed));
  const alternatives = written
    .filter((terms) => !terms.some((term) => EMPTY.test(term)))
    .map((terms) => terms.filter((term) => !FILLED.test(term)));
  const oneRange = meaning === "success" ? alternatives.length === 1 : alternatives.every(({ length }) => length === 1);
  const comparisons = alternatives.flat().map((term) => comparison(term, meaning));
  if (!oneRange || comparisons.length === 0 || !comparisons.every((each) => each !== undefined)) return undefined;
  return {
    limits: intersect(comparisons.map(({ limits }) => limits)),
    strict: comparisons.some(({ strict }) => strict),
    guarded: /default\(|len\(|isNaN\(|nil/i.test(compact),
  };
}

export function intersect(all: readonly Limits[]): Limits {
  const mins = all.flatMap(({ min }) => min ?? []);
  const maxes = all.flatMap(({ max }) => max ?? []);
  return { ...(mins.length > 0 && { min: Math.max(...mins) }), ...(maxes.length > 0 && { max: Math.min(...maxes) }) };
}

function unbracketed(term: string): string {
  return term.replace(/^\(([^()]*)\)$/, "$1");
}

function comparison(term: string, meaning: "success" | "failure"): Omit<Condition, "guarded"> | undefined {
  const forward = term.replace(BACKWARD, (_, value, operator) => `result${MIRRORED[operator] ?? operator}${value}`);
  const [, written = "", operand = ""] = FORWARD.exec(forward) ?? [];
  const value = Number(operand.replace("true", "1").replace("false", "0"));
  const operator = meaning === "success" ? written : NEGATED[written];
  if (operator === "==") return { limits: { min: value, max: value }, strict: false };
  if (operator === ">=" || operator === "<=")
    return { limits: { [operator === ">=" ? "min" : "max"]: value }, strict: false };
  if (operator === ">") return { limits: { min: neighbour(value, 1) }, strict: true };
  return operator === "<" ? { limits: { max: neighbour(value, -1) }, strict: true } : undefined;
}

/** The next floating-point number, with which an inclusive limit passes just what the strict one did. */
function neighbour(value: number, direction: 1 | -1): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, value);
  view.setBigInt64(0, view.getBigInt64(0) + BigInt(direction * Math.sign(value)));
  return view.getFloat64(0);
}

/** The fields that an expression reads below `result`, as `.a.b`, and the expression without them. */
export function withoutFields(expression: string): { fields: string[]; expression: string } {
  const member = /(?<![\w'"])result((?:\.[A-Za-z_]\w*)*)/g;
  const fields = [...expression.matchAll(member)].map(([, path = ""]) => path);
  return { fields, expression: expression.replace(member, "result") };
}

/** The text that an expression holds the result equal to, if it does no more than that. */
export function expectedText(expression: string): string | undefined {
  const [, single, double] = /^\s*result\s*==\s*(?:'([^'\\]*)'|"([^"\\]*)")\s*$/.exec(expression) ?? [];
  return single ?? double;
}
