import { same } from "./values.ts";

export interface Difference {
  readonly path: string;
  readonly from?: unknown;
  readonly to?: unknown;
}

/** The fields that differ. Items of a list that all have names are matched by name, as Kubernetes does. */
export function differences(from: unknown, to: unknown, path = ""): Difference[] {
  if (same(from, to)) return [];
  const before = children(from);
  const after = children(to);
  if (!before || !after) return [{ path: path.replace(/^\./, ""), from, to }];
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  const inner = keys.flatMap((key) => differences(before.get(key), after.get(key), path + key));
  return inner.length > 0
    ? inner
    : [{ path: `${path.replace(/^\./, "")} (order)`, from: [...before.keys()], to: [...after.keys()] }];
}

function children(value: unknown): Map<string, unknown> | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (!Array.isArray(value)) return new Map(Object.entries(value).map(([key, each]) => [`.${key}`, each]));
  const named = new Map(value.map((item) => [`[${item?.name}]`, item]));
  return named.size === value.length && !named.has("[undefined]") ? named : undefined;
}
