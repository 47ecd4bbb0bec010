import type { CampaignSpec } from "../../contract/campaign-spec.ts";
import type { ClusterStatus } from "../../contract/campaign-status.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Metadata } from "../kubernetes/objects.ts";
import { routeRefs } from "../model/settings.ts";

/** A Campaign that may not exist yet. */
export interface Draft {
  readonly metadata: Pick<Metadata, "name"> & { readonly namespace: string };
  readonly spec: CampaignSpec;
}

/** One of a Campaign's releases, as it is in one cluster. */
export interface Member {
  /** Into spec.releases, and into a cluster's cells. */
  readonly index: number;
  readonly name: string;
  readonly namespace: string;
  readonly spec: ReleaseSpec;
  /** Members of one group pass the barrier together. A group starts once those before it have succeeded. */
  readonly group: number;
}

export interface Place {
  readonly cluster: string;
  readonly namespace: string;
}

/** Leaves out those that the cluster skips. */
export function membersIn({ metadata, spec }: Draft, cluster: string): Member[] {
  const groups = groupsOf(spec);
  const overrides = spec.overrides?.filter(({ clusters }) => clusters.includes(cluster)) ?? [];
  return spec.releases.flatMap(({ name, namespace = metadata.namespace, spec: common }, index) => {
    const own = overrides.filter(({ release }) => release === name);
    if (own.findLast(({ skip }) => skip !== undefined)?.skip) return [];
    return {
      index,
      name,
      namespace: own.findLast((each) => each.namespace)?.namespace ?? namespace,
      spec: Object.assign({}, common, ...own.map((each) => each.spec), { holdBeforePromotion: true }),
      group: groups.get(name) ?? 0,
    };
  });
}

/** How long a chain of `after` leads to each release. One on a cycle, or behind one, is left out. */
export function groupsOf({ releases }: CampaignSpec): Map<string, number> {
  const groups = new Map<string, number>();
  for (let group = 0; group < releases.length; group++) {
    const free = releases.filter(({ name, after = [] }) => !groups.has(name) && after.every((on) => groups.has(on)));
    if (free.length === 0) break;
    for (const { name } of free) groups.set(name, group);
  }
  return groups;
}

export function clustersOf({ waves }: CampaignSpec): string[] {
  return waves.flatMap(({ clusters }) => clusters);
}

/** Every namespace that the Campaign writes to in a cluster: those of its Releases and of their routes. */
export function placesIn(draft: Draft, cluster: string): Place[] {
  const namespaces = membersIn(draft, cluster).flatMap(({ namespace, spec }) => [
    namespace,
    ...routeRefs(spec, namespace).map((route) => route.namespace),
  ]);
  return [...new Set(namespaces)].map((namespace) => ({ cluster, namespace }));
}

/** The grid of a Campaign that has done nothing yet. */
export function layOut(draft: Draft): ClusterStatus[] {
  return draft.spec.waves.flatMap(({ clusters }, wave) =>
    clusters.map((cluster): ClusterStatus => {
      const present = new Set(membersIn(draft, cluster).map(({ index }) => index));
      const cells = draft.spec.releases.map(
        (_, index) => ({ state: present.has(index) ? "waiting" : "skipped" }) as const,
      );
      return { cluster, wave, checked: 0, cells };
    }),
  );
}
