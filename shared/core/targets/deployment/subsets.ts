import { badField } from "../../../contract/problems.ts";
import { HASH_LABEL, type Labels, nameOf } from "../../kubernetes/objects.ts";
import { matchesSelector } from "../../kubernetes/selectors.ts";
import type { Preflight, Proposal } from "../../model/preflight.ts";
import type { Backends, Subset } from "../../model/router.ts";
import { subsetRulesOf } from "../../model/router.ts";
import { routeRefs } from "../../model/settings.ts";
import { markOwners } from "../../ownership/marks.ts";

/** The subsets that select the target's pods, if the Release splits by subset. Throws BadInput where it cannot. */
export function chooseSubsets(
  { spec, metadata }: Proposal,
  { routes }: Pick<Preflight, "routes">,
  backends: Backends,
  versions: Readonly<Record<"stable" | "next", Labels | undefined>>,
): Subset[] | undefined {
  const [ref] = routeRefs(spec, metadata.namespace);
  if (!ref?.destinationRule || !routes[0]) return undefined;
  const refusal = (message: string): Error => badField([...ref.path, "destinationRule"], message);
  const rule = subsetRulesOf(routes[0], backends).find(({ object }) => object.metadata.name === ref.destinationRule);
  if (!rule)
    throw refusal(`${metadata.namespace}/${ref.destinationRule} does not exist, or its host is not ${backends.stable}`);
  const all = rule.router.subsetsOf?.(rule.object, backends) ?? [];
  const own = ({ labels }: Subset): Labels =>
    Object.fromEntries(Object.entries(labels ?? {}).filter(([key]) => key !== HASH_LABEL));
  const chosen = all.filter((each) => matchesSelector({ matchLabels: own(each) }, versions.stable));
  if (chosen.length === 0)
    throw refusal(`no subset of ${nameOf(rule.object)} selects the pods of ${spec.target.name}; add one`);
  const lost = chosen.find((each) => !matchesSelector({ matchLabels: own(each) }, versions.next));
  if (lost)
    throw refusal(`the subset ${lost.name} would not select the new pods; give it labels that both versions have`);
  const hashed = markOwners(rule.object).length === 0 && chosen.find(({ labels }) => labels?.[HASH_LABEL]);
  if (hashed) throw refusal(`the subset ${hashed.name} already selects by ${HASH_LABEL}; remove that label`);
  return chosen.map((each) => ({ name: each.name, labels: own(each) }));
}
