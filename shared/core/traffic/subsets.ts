import { HASH_LABEL } from "../kubernetes/objects.ts";
import { digest } from "../kubernetes/values.ts";
import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release } from "../model/release.ts";
import type { Backends } from "../model/router.ts";
import { type Edit, edit, markOf } from "../ownership/edits.ts";
import { markedRoute } from "../ownership/route-mark.ts";

export function areSubsetsPinned(release: Release, { subsetRule }: Pick<Observed, "subsetRule">): boolean {
  const { backends } = claimOf(release);
  const defined = backends && subsetRule?.router.subsetsOf?.(subsetRule.object, backends);
  return defined?.some(({ name, labels }) => backends?.subsets?.includes(name) && labels?.[HASH_LABEL]) ?? false;
}

/** The canary's subsets are there long before a route names them, and until the last request has left them. */
export function subsetEdits(
  release: Release,
  observed: Observed,
  backends: Backends,
  canary: string | undefined,
  { pin, split }: DesiredState,
): Edit[] {
  const { subsetRule } = observed;
  if (!subsetRule) return [];
  const pinned = pin === "keep" ? areSubsetsPinned(release, observed) : pin === "stable";
  const stable = pinned ? claimOf(release).stableHash : undefined;
  const revisions = split === "restored" && !pinned ? undefined : { stable, canary };
  const mark = markOf(release, "route", digest(revisions ?? "restored"));
  return edit(subsetRule.object, markedRoute(subsetRule, mark, { ...backends, revisions }));
}
