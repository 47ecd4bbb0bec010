// How many pods each ReplicaSet of a Deployment should have next. The arithmetic follows Kubernetes'.
import type { Deployment, ReplicaSet } from "../kinds.ts";

export const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
export const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";

export type Sizes = ReadonlyMap<ReplicaSet, number>;

export interface Family {
  readonly deployment: Deployment;
  /** Oldest first. */
  readonly sets: readonly ReplicaSet[];
  /** The one with the Deployment's template. */
  readonly current: ReplicaSet | undefined;
}

export const desiredOf = (set: ReplicaSet): number => set.spec.replicas;
export const availableOf = (set: ReplicaSet): number => set.status.availableReplicas ?? 0;

export function total(sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number | undefined): number {
  return sets.reduce((sum, set) => sum + (count(set) ?? 0), 0);
}

/** The most pods that may exist, and the fewest that must be available. */
export function bounds({ spec: { replicas, strategy } }: Deployment): { most: number; fewest: number } {
  if (!strategy.rollingUpdate || replicas === 0) return { most: replicas, fewest: replicas };
  const resolve = (value: number | string) =>
    typeof value === "number" ? value : (Number.parseInt(value, 10) * replicas) / 100;
  const surge = Math.ceil(resolve(strategy.rollingUpdate.maxSurge));
  const unavailable = Math.floor(resolve(strategy.rollingUpdate.maxUnavailable)) || (surge === 0 ? 1 : 0);
  return { most: replicas + surge, fewest: Math.max(0, replicas - unavailable) };
}

export function wasResized({ deployment, sets }: Family): boolean {
  const wanted = String(deployment.spec.replicas);
  return sets.some((set) => desiredOf(set) > 0 && (set.metadata.annotations?.[DESIRED_REPLICAS] ?? wanted) !== wanted);
}

/** Follows `replicas` without advancing the rollout. */
export function resize({ deployment, sets, current }: Family): Sizes {
  const { replicas, strategy } = deployment.spec;
  const active = sets.filter((set) => desiredOf(set) > 0);
  if (active.length <= 1) {
    // From zero that is the newest ReplicaSet, whether or not it was ever any good.
    const only = active[0] ?? current ?? sets.toSorted(byAge).at(-1);
    return new Map(only && [[only, replicas]]);
  }
  if (current && desiredOf(current) === replicas && availableOf(current) === replicas) {
    return new Map(active.map((set) => [set, set === current ? replicas : 0]));
  }
  return strategy.type === "Recreate" ? new Map() : inProportion(active, bounds(deployment).most);
}

/** Timestamps are in whole seconds, and Kubernetes breaks a tie by name. */
export function byAge({ metadata: a }: ReplicaSet, { metadata: b }: ReplicaSet): number {
  return a.creationTimestamp + a.name < b.creationTimestamp + b.name ? -1 : 1;
}

function inProportion(active: readonly ReplicaSet[], most: number): Sizes {
  const present = total(active, desiredOf);
  let left = most - present;
  const largestFirst = (left > 0 ? active.toReversed() : active).toSorted((a, b) => desiredOf(b) - desiredOf(a));
  const bounded = left > 0 ? Math.min : Math.max;
  const changes = largestFirst.map((set) => {
    const previousMost = Number(set.metadata.annotations?.[MAX_REPLICAS]) || present;
    const change = left === 0 ? 0 : bounded(Math.round((desiredOf(set) * most) / previousMost) - desiredOf(set), left);
    left -= change;
    return change;
  });
  return new Map(
    largestFirst.map((set, index) => [set, Math.max(0, desiredOf(set) + (changes[index] ?? 0) + (index ? 0 : left))]),
  );
}

/** The size to which the current ReplicaSet may grow now. */
export function grownSize({ deployment, sets, current }: Family): number {
  const room = Math.max(0, bounds(deployment).most - total(sets, desiredOf));
  return Math.min(deployment.spec.replicas, (current?.spec.replicas ?? 0) + room);
}

/** One move of a rolling update: grow the current ReplicaSet, or else shrink the old ones, unready pods first. */
export function roll(family: Family, current: ReplicaSet): Sizes {
  const grown = grownSize(family);
  if (grown !== desiredOf(current)) return new Map([[current, grown]]);
  const { fewest } = bounds(family.deployment);
  const removable = total(family.sets, desiredOf) - fewest - (desiredOf(current) - availableOf(current));
  if (removable <= 0) return new Map();
  const old = family.sets.filter((set) => set !== current && desiredOf(set) > 0);
  const sizes = new Map(old.map((set) => [set, desiredOf(set)]));
  shrink(sizes, removable, availableOf);
  // As in Kubernetes, a status that is out of date can take this below maxUnavailable.
  shrink(sizes, total(family.sets, availableOf) - fewest, () => 0);
  return sizes;
}

function shrink(sizes: Map<ReplicaSet, number>, budget: number, floorOf: (set: ReplicaSet) => number): void {
  let left = budget;
  for (const [set, size] of sizes) {
    const cut = Math.max(0, Math.min(left, size - floorOf(set)));
    sizes.set(set, size - cut);
    left -= cut;
  }
}
