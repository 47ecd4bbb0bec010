// Converters see a manifest only through Fields, which record what was read. Whatever was not is reported, so a
// setting that no converter knows of cannot vanish.
import type * as z from "zod";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput, type FieldPath, messageOf } from "../../shared/contract/problems.ts";
import { childOf, type Manifest } from "./manifests.ts";

/** What a conversion has to tell, as `file:line: path: message`. */
export interface Findings {
  /** What is not carried over. */
  readonly gaps: Set<string>;
  /** What is carried over with a difference, by message, so that each is told once. */
  readonly notes: Map<string, string>;
}

interface ReadLog {
  readonly manifest: Manifest;
  readonly findings: Findings;
  /** Paths that are accounted for with all that is under them. */
  readonly taken: Set<string>;
  /** Paths whose children must each be accounted for. */
  readonly opened: Set<string>;
}

export class Field {
  readonly #log: ReadLog;
  readonly #path: FieldPath;

  private constructor(log: ReadLog, path: FieldPath) {
    this.#log = log;
    this.#path = path;
  }

  static root(manifest: Manifest, findings: Findings): Field {
    return new Field({ manifest, findings, taken: new Set(), opened: new Set() }, []);
  }

  /** Reads the value without marking the field as converted. Null is the same as absent. */
  get value(): unknown {
    return childOf(this.#log.manifest.value, ...this.#path);
  }

  get findings(): Findings {
    return this.#log.findings;
  }

  get present(): boolean {
    return this.value !== undefined;
  }

  get key(): string {
    return String(this.#path.at(-1));
  }

  at(...[key, ...rest]: FieldPath): Field {
    if (key === undefined) return this;
    this.#log.opened.add(JSON.stringify(this.#path));
    return new Field(this.#log, [...this.#path, key]).at(...rest);
  }

  items(): Field[] {
    if (this.present && !Array.isArray(this.value)) throw this.invalid("expected a list");
    return this.#children();
  }

  entries(): Field[] {
    if (this.present && (typeof this.value !== "object" || Array.isArray(this.value))) {
      throw this.invalid("expected a mapping");
    }
    return this.#children().filter(({ present }) => present);
  }

  take(): unknown {
    this.#log.taken.add(JSON.stringify(this.#path));
    return this.value;
  }

  /** Its error quotes the value, so use `text` for anything that may hold a credential. */
  need<Schema extends z.ZodType>(schema: Schema, value: unknown = this.value): z.output<Schema> {
    this.take();
    if (value === undefined) throw this.invalid("is required");
    try {
      return parse(schema, value);
    } catch (error) {
      throw this.invalid(messageOf(error));
    }
  }

  read<Schema extends z.ZodType>(schema: Schema): z.output<Schema> | undefined {
    return this.present ? this.need(schema) : undefined;
  }

  text(fallback?: string): string {
    const value = this.take() ?? fallback;
    if (value === undefined) throw this.invalid("is required");
    // An unquoted `yes` is true by now, and the API server would refuse it as text too.
    if (typeof value === "object" || typeof value === "boolean") throw this.invalid("expected text (put it in quotes)");
    return String(value);
  }

  refuse(why: string): undefined {
    this.take();
    this.#log.findings.gaps.add(this.#describe(why));
  }

  /** Reports a difference in behaviour, without marking the field as converted. */
  note(difference: string): void {
    const { notes } = this.#log.findings;
    if (!notes.has(difference)) notes.set(difference, this.#describe(difference));
  }

  /** Accounts for a field that is not carried over and does no harm by that, if it is there. */
  waive(difference: string): void {
    if (this.take() !== undefined) this.note(difference);
  }

  invalid(why: string): BadInput {
    return new BadInput(this.#describe(why));
  }

  /** The outermost fields from here down that nothing has accounted for. */
  unread(): Field[] {
    const id = JSON.stringify(this.#path);
    if (!this.present || this.#log.taken.has(id)) return [];
    const opened = this.#log.opened.has(id) && typeof this.value === "object";
    return opened ? this.#children().flatMap((child) => child.unread()) : [this];
  }

  #children(): Field[] {
    this.#log.opened.add(JSON.stringify(this.#path));
    const { value } = this;
    return (Array.isArray(value) ? [...value.keys()] : Object.keys(value ?? {})).map((key) => this.at(key));
  }

  #describe(message: string): string {
    return this.#log.manifest.describe(this.#path, message);
  }
}
