// A disruption budget counts every ready pod that it selects. While a Release keeps requests from one version's pods,
// it narrows the budget's selector to leave those out. A second budget would not do: a pod under two cannot be evicted.

import type { PodDisruptionBudget } from "../kubernetes/neighbours.ts";
import { HASH_LABEL, type KubeObject } from "../kubernetes/objects.ts";
import { same } from "../kubernetes/values.ts";
import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release } from "../model/release.ts";
import { type Edit, edit, markOf } from "../ownership/edits.ts";
import { marked, markOn } from "../ownership/marks.ts";

/** The `pod-template-hash` that the owner's mark says is left out. */
function excludedBy(budget: KubeObject, owner: string): string | undefined {
  return markOn(budget, owner)?.split(".")[2];
}

function excluding(
  budget: PodDisruptionBudget,
  earlier: readonly (string | undefined)[],
  hash?: string,
): PodDisruptionBudget {
  const { selector } = budget.spec;
  if (!selector) return budget;
  const term = (each: string) => ({ key: HASH_LABEL, operator: "NotIn", values: [each] });
  const { matchExpressions = [] } = selector;
  const stale = earlier.flatMap((each) => (each === undefined || each === hash ? [] : [term(each)]));
  const terms = matchExpressions.filter((each) => !stale.some((old) => same(old, each)));
  // In place if it is there, since Releases of two targets may share a budget.
  if (hash && !terms.some((each) => same(each, term(hash)))) terms.push(term(hash));
  return {
    ...budget,
    spec: { ...budget.spec, selector: { ...selector, matchExpressions: terms.length > 0 ? terms : undefined } },
  };
}

/** The budget as its owner wrote it, from the mark alone. */
export function restoredBudget(budget: KubeObject, owner: string): KubeObject {
  return excluding(budget as PodDisruptionBudget, [excludedBy(budget, owner)]);
}

export function budgetEdits(release: Release, { budgets = [] }: Observed, { pin, split }: DesiredState): Edit[] {
  const { stableHash, canaryHash } = claimOf(release);
  const serving = typeof split === "object" && split.weight === 100 ? "canary" : pin;
  return budgets.flatMap((budget) => {
    const current = excludedBy(budget, release.metadata.uid);
    const hash = { stable: canaryHash, canary: stableHash, open: undefined, keep: current }[serving];
    const wanted = marked(excluding(budget, [current, stableHash, canaryHash], hash), markOf(release, "budget", hash));
    return edit(budget, wanted).map((each) => ({ ...each, quiet: true }));
  });
}
