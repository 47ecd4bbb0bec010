// Which of two matches of a Gateway API route gets a request that meets both.
import { same } from "../../../core/kubernetes/values.ts";
import type { Match, ValueMatch } from "./route.ts";

/**
 * Positive if `a` wins by its headers and query parameters, negative if `b` does, and 0 if the earlier rule wins.
 * Undefined if no request meets both, or if their paths or methods decide, which an added header does not change.
 */
export function precedence(a: Match, b: Match): number | undefined {
  const apart = exclude(a.headers, b.headers, (name) => name.toLowerCase()) || exclude(a.queryParams, b.queryParams);
  if (apart || !same(tierOf(a), tierOf(b))) return undefined;
  const more = (field: "headers" | "queryParams"): number => (a[field]?.length ?? 0) - (b[field]?.length ?? 0);
  return more("headers") || more("queryParams");
}

/** Each controller ranks regular expressions in its own way, so any two may tie. */
function tierOf({ path, method }: Match): unknown {
  if (typeof method === "object") {
    return method.type === "RegularExpression" ? method.type : [method.service, method.method];
  }
  const { type = "PathPrefix", value = "/" } = path ?? {};
  if (type === "RegularExpression") return [type, method];
  return [type, type === "PathPrefix" ? value.replace(/\/+$/, "") : value, method];
}

/** Whether the two want different values under one name. */
function exclude(
  a: readonly ValueMatch[] = [],
  b: readonly ValueMatch[] = [],
  spelt = (name: string): string => name,
): boolean {
  const exact = (tests: readonly ValueMatch[]): ValueMatch[] => tests.filter(({ type = "Exact" }) => type === "Exact");
  return exact(a).some((one) =>
    exact(b).some(({ name, value }) => spelt(name) === spelt(one.name) && value !== one.value),
  );
}
