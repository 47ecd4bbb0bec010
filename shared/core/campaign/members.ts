import type { CampaignSpec } from "../../contract/campaign-spec.ts";
import type { ClusterStatus } from "../../contract/campaign-status.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Metadata } from "../kubernetes/objects.ts";
import { routeRefs } from "../model/settings.ts";

type Override = NonNullable<CampaignSpec["overrides"]>[number];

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

/** One cluster in one wave: a row of the Campaign's grid. */
export type RowRef = Pick<ClusterStatus, "cluster" | "wave">;

export function isSameRow(a: RowRef, b: RowRef): boolean {
  return a.cluster === b.cluster && a.wave === b.wave;
}

export function rowsOf({ waves }: CampaignSpec): RowRef[] {
  return waves.flatMap(({ clusters }, wave) => clusters.map((cluster) => ({ cluster, wave })));
}

/** The row's cluster and, if that is in several waves, what sets this one apart: `prod/staging` or `prod (wave 2)`. */
export function describeRow({ waves }: CampaignSpec, { cluster, wave }: RowRef): string {
  const own = waves.filter(({ clusters }) => clusters.includes(cluster));
  if (own.length === 1) return cluster;
  const { namespace } = waves[wave] ?? {};
  const telling = namespace && own.filter((each) => each.namespace === namespace).length === 1;
  return telling ? `${cluster}/${namespace}` : `${cluster} (wave ${wave + 1})`;
}

export function appliesTo(spec: CampaignSpec, { clusters, waves }: Override, { cluster, wave }: RowRef): boolean {
  return (clusters?.includes(cluster) ?? true) && (waves?.includes(spec.waves[wave]?.name ?? "") ?? true);
}

/** Leaves out those that the row skips. */
export function membersIn({ metadata, spec }: Draft, row: RowRef): Member[] {
  const groups = groupsOf(spec);
  const overrides = spec.overrides?.filter((each) => appliesTo(spec, each, row)) ?? [];
  return spec.releases.flatMap(({ name, namespace = metadata.namespace, spec: common }, index) => {
    const own = overrides.filter(({ release }) => release === name);
    if (own.findLast(({ skip }) => skip !== undefined)?.skip) return [];
    return {
      index,
      name,
      namespace: own.findLast((each) => each.namespace)?.namespace ?? spec.waves[row.wave]?.namespace ?? namespace,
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
  return [...new Set(waves.flatMap(({ clusters }) => clusters))];
}

/** Those of every wave that the cluster is in. */
export function allMembersIn(draft: Draft, cluster: string): Member[] {
  return rowsOf(draft.spec).flatMap((row) => (row.cluster === cluster ? membersIn(draft, row) : []));
}

/** Every namespace that the Campaign writes to in a cluster: those of its Releases and of their routes. */
export function placesIn(draft: Draft, cluster: string): Place[] {
  const namespaces = allMembersIn(draft, cluster).flatMap(({ namespace, spec }) => [
    namespace,
    ...routeRefs(spec, namespace).map((route) => route.namespace),
  ]);
  return [...new Set(namespaces)].map((namespace) => ({ cluster, namespace }));
}

/** The grid of a Campaign that has done nothing yet. */
export function layOut(draft: Draft): ClusterStatus[] {
  return rowsOf(draft.spec).map((row): ClusterStatus => {
    const present = new Set(membersIn(draft, row).map(({ index }) => index));
    const cells = draft.spec.releases.map(
      (_, index) => ({ state: present.has(index) ? "waiting" : "skipped" }) as const,
    );
    return { ...row, checked: 0, cells };
  });
}

/** An engine of version 1 knows a row by its cluster alone, and would release such a Campaign to the wrong places. */
export function minEngineOf(spec: CampaignSpec): number | undefined {
  const byWave = spec.waves.some(({ namespace }) => namespace) || spec.overrides?.some(({ waves }) => waves);
  return byWave ? 2 : undefined;
}
