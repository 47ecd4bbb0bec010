// Istio's DestinationRule. Each subset of the target is pinned to stable, and gets a twin that selects the canary.
import { KINDS } from "../../../core/kubernetes/kinds.ts";
import { HASH_LABEL, type KubeObject } from "../../../core/kubernetes/objects.ts";
import { pick } from "../../../core/kubernetes/values.ts";
import type { Subset } from "../../../core/model/router.ts";
import { serviceAtHost } from "../attachments.ts";
import type { RouterDriver } from "../driver.ts";

interface DestinationRule extends KubeObject {
  readonly spec: { readonly host: string; readonly subsets?: readonly Subset[] };
}

const TWIN = "-baton-canary";

export function twinOf(subset: string): string {
  return subset + TWIN;
}

/** The subset itself, or the one that it is a twin of. */
export function originalOf(subset: string): string {
  return subset.endsWith(TWIN) ? subset.slice(0, -TWIN.length) : subset;
}

export const destinationRule: NonNullable<RouterDriver["subsets"]> = {
  name: "istioVirtualService",
  kind: KINDS.DestinationRule,
  splitFields: { spec: ["subsets"] },
  subsetsOf({ metadata, spec }: DestinationRule, { namespace, stable }) {
    if (serviceAtHost(spec.host, metadata.namespace, namespace)?.name !== stable) return undefined;
    return (spec.subsets ?? []).filter(({ name }) => !name.endsWith(TWIN));
  },
  set({ route }, { subsets: ours = [], revisions }) {
    const { spec } = route as DestinationRule;
    const subsets = spec.subsets?.flatMap((subset) => {
      if (!ours.includes(subset.name)) return ours.includes(originalOf(subset.name)) ? [] : subset;
      const twin = revisions && selecting({ ...subset, name: twinOf(subset.name) }, revisions.canary);
      return [selecting(subset, revisions?.stable), ...(twin ? [twin] : [])];
    });
    return { route: { ...route, spec: { ...spec, subsets } } as DestinationRule, memo: {} };
  },
  check: () => undefined,
  share: () => undefined,
};

function selecting({ labels, ...subset }: Subset, hash: string | undefined): Subset {
  const own = pick(labels, (key) => key !== HASH_LABEL);
  return own || hash ? { ...subset, labels: { ...own, ...(hash && { [HASH_LABEL]: hash }) } } : subset;
}
