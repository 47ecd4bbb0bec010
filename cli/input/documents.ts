import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { MAX_FILE_BYTES } from "../../shared/contract/limits.ts";
import { BadInput, describeProblem, type FieldPath, messageOf, type Problem } from "../../shared/contract/problems.ts";
import { KUBECTL_SCHEMA } from "./yaml-schemas.ts";
import { type Node, parseYaml } from "./yaml-tree.ts";

/** One YAML or JSON document of a file. */
export interface InputDocument {
  readonly value: unknown;
  /** The same error with `file:line:` before each problem. */
  locate(error: BadInput): BadInput;
}

export interface InputFile {
  readonly file: string;
  readonly inputs: readonly InputDocument[];
}

export async function readFiles(files: readonly string[]): Promise<InputFile[]> {
  const read: InputFile[] = [];
  for (const file of files) read.push({ file, inputs: await readDocuments(file) });
  return read;
}

/** Reads a file, or standard input for `-`, as kubectl does. A List's items count as documents, and empty ones do not. */
export async function readDocuments(file: string): Promise<InputDocument[]> {
  const name = file === "-" ? "stdin" : file;
  const documents = parseYaml(await readText(file), name, { schema: KUBECTL_SCHEMA, json: true });
  return documentsOf(documents.flatMap(members), name);
}

/** UTF-8, or the UTF-16 with a byte order mark that PowerShell's `>` writes. */
export async function readText(file: string): Promise<string> {
  const stream = file === "-" ? process.stdin : createReadStream(file, { end: MAX_FILE_BYTES });
  const bytes = await buffer(stream).catch((error) => {
    throw new BadInput(`cannot read ${file}: ${error.code === "ENOENT" ? "there is no such file" : messageOf(error)}`);
  });
  if (bytes.length > MAX_FILE_BYTES) throw new BadInput(`${file}: the file is larger than 8 MiB; split it`);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new BadInput(`${file}: the file is not UTF-8 or UTF-16 text; save it as UTF-8`);
  }
}

export function documentsOf(documents: readonly Node[], name: string): InputDocument[] {
  return documents.flatMap((node) => {
    const located = (problem: Problem): string => `${name}:${lineOf(node, problem.path)}: ${describeProblem(problem)}`;
    const locate = ({ problems }: BadInput): BadInput => new BadInput(problems.map(located).join("\n"));
    return node.value === null ? [] : [{ value: node.value, locate }];
  });
}

/** Runs `work`, and points any bad input that it finds at the source's lines. */
export async function within<T>(input: InputDocument, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof BadInput ? input.locate(error) : error;
  }
}

function members(node: Node): Node[] {
  const { kind, items }: Record<string, unknown> = Object(node.value);
  if (typeof kind !== "string" || !kind.endsWith("List") || !Array.isArray(items)) return [node];
  const list = childOf(node, "items") ?? node;
  return items.flatMap((value, index) => members({ ...(childOf(list, index) ?? list), value }));
}

/** Built on demand, as `import` may ask for the line of every key of a mapping. */
const indexes = new WeakMap<readonly Node[], Map<string, Node>>();

function childOf({ children }: Node, part: string | number): Node | undefined {
  const index = indexes.get(children) ?? new Map(children.map((child, at) => [`${child.key?.value ?? at}`, child]));
  indexes.set(children, index);
  return index.get(`${part}`);
}

/** Where the field is written, or else the nearest thing around it. */
function lineOf(node: Node, [part, ...rest]: FieldPath): number {
  const child = part === undefined ? undefined : childOf(node, part);
  return child ? lineOf(child, rest) : node.line;
}
