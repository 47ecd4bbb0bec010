import { type LoadOptions, loadAll, type State, YAMLException } from "js-yaml";
import { MAX_FILE_VALUES } from "../../shared/contract/limits.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import { KUBECTL_SCHEMA } from "./yaml-schemas.ts";

/** A value and the line that it is on. In a mapping that is the line of its key. */
export interface Node {
  readonly value: unknown;
  readonly line: number;
  readonly children: readonly Node[];
  readonly key?: Node;
  /** The name of its type, such as "merge". */
  readonly tag?: string;
}

type Parsed = Node & { readonly beforeColon: boolean };

const TOO_MANY = `the file has over ${MAX_FILE_VALUES} values once its aliases are written out; split it, or use fewer`;

/** Parses a file's documents. The library's listener records their lines, and stops at a file that is too large. */
export function parseYaml(text: string, name: string, options: LoadOptions): Node[] {
  const refuse = (line: number, why: string): never => {
    throw new BadInput(`${name}:${line}: ${why}`);
  };
  const open: { line: number; firstChild: number; before: number }[] = [];
  const parsed: Parsed[] = [];
  const anchorSizes = new Map<unknown, number>();
  let size = 0;
  const listener = (event: string, state: State & { tag?: string; anchor?: string }): void => {
    if (event === "open") return void open.push({ line: state.line + 1, firstChild: parsed.length, before: size });
    const { line, firstChild, before } = open.pop() as (typeof open)[number];
    const { result: value, kind, tag, anchor } = state;
    const inner = parsed.splice(firstChild);
    // The library tries a block's content as a key first, and then reports the same value again.
    if (inner.length === 1 && Object.is(inner[0]?.value, value)) parsed.push(...inner);
    else {
      // An alias with no size yet is inside what it stands for.
      const isAlias = !kind && !tag && value instanceof Object;
      size += isAlias ? (anchorSizes.get(value) ?? Infinity) : 1 + (typeof value === "string" ? value.length >> 6 : 0);
      if (size > MAX_FILE_VALUES) refuse(line, TOO_MANY);
      if (Number.isNaN(value)) refuse(line, "this number is not finite; write another, or put it in quotes");
      const children = kind === "mapping" ? entriesOf(inner) : inner;
      if (kind === "mapping" && options.schema === KUBECTL_SCHEMA) mapAsKubectl(value, children, refuse);
      const beforeColon = /^([ \t]*:|\s*:\s)/.test(state.input.slice(state.position));
      parsed.push({ value, line, children, tag: tag?.split(":").at(-1), beforeColon });
    }
    if (anchor) anchorSizes.set(value, size - before);
  };
  try {
    loadAll(text, null, Object.assign({ listener, maxTotalMergeKeys: MAX_FILE_VALUES }, options));
    return parsed;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The library's message quotes whole lines, which may hold a secret. Only the signs at the fault are shown.
    const { line, column, position } = error.mark;
    const signs = JSON.stringify(/^[^\p{L}\p{N}\r\n]{0,3}/u.exec(text.slice(position))?.[0]);
    const shown = signs.replace(/[^ -~]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
    return refuse(line + 1, `not valid YAML at ${shown === '""' ? `column ${column + 1}` : shown}: ${error.reason}`);
  }
}

/** Pairs a mapping's keys with their values. A key with no colon, as in `{a}`, has no value to pair with. */
function entriesOf(inner: readonly Parsed[]): Node[] {
  const entries: Node[] = [];
  for (let index = 0; index < inner.length; index++) {
    const [key, entry] = [inner[index], inner[index + 1]];
    if (key?.beforeColon && entry && ++index) entries.push({ ...entry, key, line: key.line });
  }
  return entries;
}

/** In kubectl a merge overrides the keys before it. Keys that it would refuse, round or respell are refused. */
function mapAsKubectl(mapping: object, entries: readonly Node[], refuse: (line: number, why: string) => never): void {
  for (const { key, value, line } of entries) {
    const name = key?.value;
    const respelt = key?.tag === "float" && !/^-?(?!0\.0000)(\d{1,6}|(?=.*\.).{3,7})$/.test(`${name}`);
    if (typeof name === "object" || respelt) refuse(line, "this key is not text; put it in quotes");
    if (key?.tag === "merge") Object.assign(mapping, ...[value].flat().reverse());
    else Reflect.set(mapping, `${name}`, value);
  }
}
