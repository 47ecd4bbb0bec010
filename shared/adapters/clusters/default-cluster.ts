import type { Config } from "../../contract/config.ts";
import { badField } from "../../contract/problems.ts";

/** The cluster of a request that names none: the one that is marked, or the only one. */
export function defaultCluster({ clusters = {} }: Config): string | undefined {
  const names = Object.keys(clusters);
  const [first, second] = names.length === 1 ? names : names.filter((name) => clusters[name]?.default);
  if (second) throw badField(["clusters", second, "default"], `${first} is the default already; keep one of the two`);
  return first;
}
