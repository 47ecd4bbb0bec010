import { badField, type FieldPath } from "../../shared/contract/problems.ts";
import type { InputDocument } from "../input/documents.ts";

/** One Kubernetes object of the file. */
export interface Manifest {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly value: unknown;
  /** `file:line: path: message`. */
  describe(path: FieldPath, message: string): string;
}

export function childOf(value: unknown, ...path: FieldPath): unknown {
  const step = (parent: unknown, key: string | number): unknown =>
    typeof parent === "object" && parent !== null && Object.hasOwn(parent, key)
      ? (Reflect.get(parent, key) ?? undefined)
      : undefined;
  return path.reduce(step, value);
}

/** Lists, as `kubectl get` prints them, are opened. */
export function manifestsOf(input: InputDocument, at: FieldPath = []): Manifest[] {
  const value = childOf(input.value, ...at);
  const word = (...path: string[]): string => String(childOf(value, ...path) ?? "");
  const listed = word("kind").endsWith("List") ? [...at, "items"] : at;
  const items = childOf(input.value, ...listed);
  if (Array.isArray(items)) return items.flatMap((_, index) => manifestsOf(input, [...listed, index]));
  const [version = "", group = ""] = word("apiVersion").split("/").reverse();
  const namespace = word("metadata", "namespace") || undefined;
  const describe = (path: FieldPath, message: string): string =>
    input.locate(badField([...at, ...path], message)).message;
  return [{ group, version, kind: word("kind"), name: word("metadata", "name"), namespace, value, describe }];
}
