// How a stack changes as its fleet grows. The functions and the template both go by this.

/** One invocation has 1,024 open files, and a cluster with triggers takes about ten of them. */
const CLUSTERS_IN_A_SWEEP = 50;

/** Beyond this, alarms and graphs are for the fleet as a whole: a stack holds only 500 resources. */
const MOST_CLUSTERS_WITH_OWN_ALARMS = 100;

/** The input of a sweep that has only some of the clusters. */
export interface Shard {
  readonly shard: number;
  readonly shards: number;
}

export function sweepShards(clusters: number): number {
  return Math.max(1, Math.ceil(clusters / CLUSTERS_IN_A_SWEEP));
}

export function clustersOfShard(names: readonly string[], { shard = 0, shards = 1 }: Partial<Shard>): string[] {
  return names.filter((_, index) => index % shards === shard);
}

export function isLargeFleet(clusters: number): boolean {
  return clusters > MOST_CLUSTERS_WITH_OWN_ALARMS;
}
