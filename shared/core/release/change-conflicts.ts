import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { same } from "../kubernetes/values.ts";

type Change = NonNullable<ReleaseSpec["change"]>;

/** One pod template or Service: as the change was made for it, with the change, and as someone has edited it since. */
export interface Versions {
  readonly base: unknown;
  readonly next: unknown;
  readonly edited: unknown;
}

/** The lists that a strategic merge patch merges by name. Any other is taken to be replaced whole. */
const NAMED_LISTS = ["containers", "initContainers", "env", "volumes", "imagePullSecrets"];

/** A field that the change sets and that the edit has given yet another value. */
export function conflictingField({ images = {}, patch = {} }: Change, versions: Versions): string | undefined {
  const named = Object.entries(images).map(([name, image]) => ({ name, image }));
  // A container is in one of the two lists, and in the other all three versions agree that it is missing.
  return (
    conflictIn(patch, versions, "") ?? conflictIn({ spec: { containers: named, initContainers: named } }, versions, "")
  );
}

function conflictIn(patch: unknown, versions: Versions, path: string): string | undefined {
  const { base, next, edited } = versions;
  if (same(edited, base) || same(edited, next)) return undefined;
  const isList = Array.isArray(patch);
  const entries: [string, unknown][] = isList ? patch.map((item) => [item?.name, item]) : Object.entries(Object(patch));
  const merges = isList
    ? NAMED_LISTS.includes(path.split(".").at(-1) ?? "")
    : typeof patch === "object" && patch !== null;
  const removed = edited === undefined && path.endsWith("]");
  if (!merges || removed || entries.some(([key]) => key === undefined || key.startsWith("$")))
    return path || "the whole template";
  const child = (value: unknown, key: string): unknown =>
    Array.isArray(value) ? value.find((item) => item?.name === key) : Object(value)[key];
  for (const [key, inner] of entries) {
    const within = { base: child(base, key), next: child(next, key), edited: child(edited, key) };
    const found = conflictIn(inner, within, isList ? `${path}[${key}]` : path ? `${path}.${key}` : key);
    if (found) return found;
  }
  return undefined;
}
