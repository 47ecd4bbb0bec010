export type FieldPath = readonly (string | number)[];

/** One thing wrong with the input: where it is, and a message that names the cause and the fix. */
export interface Problem {
  readonly path: FieldPath;
  readonly message: string;
}

/** Input that no retry can make right. */
export class BadInput extends Error {
  override readonly name = "BadInput";
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[] | string) {
    const all = typeof problems === "string" ? [{ path: [], message: problems }] : problems;
    super(all.map(describeProblem).join("\n"));
    this.problems = all;
  }
}

export function badField(path: string | FieldPath, message: string): BadInput {
  return new BadInput([{ path: typeof path === "string" ? path.split(".") : path, message }]);
}

/** The message of the BadInput that `check` throws, if it does. */
export function refusalBy(check: () => void): string | undefined {
  try {
    return void check();
  } catch (error) {
    if (error instanceof BadInput) return error.message;
    throw error;
  }
}

export function describeProblem({ path, message }: Problem): string {
  const field = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${clip(part, 253)}`)).join("");
  return field ? `${field.replace(/^\./, "")}: ${message}` : message;
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a refused dual-stack connection as an AggregateError with no message.
  return error.message || (error as { code?: string }).code || error.name;
}

/** Users' text, cut to a length that a status, a log line or a message attribute can hold. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** "a, b and 3 more". */
export function listed(items: readonly string[], most = 5): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

/** The parts that are there, each but the last with a full stop. */
export function sentences(...parts: readonly (string | false | undefined)[]): string {
  const said = parts.flatMap((part) => part || []);
  return said.map((part, index) => (index < said.length - 1 ? part.replace(/[^.!?]$/, "$&.") : part)).join(" ");
}

export function show(value: unknown): string {
  return typeof value === "number" ? String(value) : clip(JSON.stringify(value) ?? "nothing", 80);
}
