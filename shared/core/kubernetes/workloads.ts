import {
  type Deployment,
  HASH_LABEL,
  isDeleting,
  isOwnedBy,
  type KubeObject,
  nameOf,
  type ReplicaSet,
} from "./objects.ts";
import { instant } from "./time.ts";

export function hashOf(replicaSet: ReplicaSet): string | undefined {
  return replicaSet.metadata.labels?.[HASH_LABEL];
}

export function replicaSetsOf(
  observed: { readonly replicaSets: readonly ReplicaSet[] },
  owner: KubeObject | undefined,
): ReplicaSet[] {
  return observed.replicaSets.filter((each) => owner && isOwnedBy(each, owner) && !isDeleting(each));
}

export function isLive(replicaSet: ReplicaSet): boolean {
  return (replicaSet.spec.replicas ?? 0) > 0;
}

export function hasReadyPods({ status }: ReplicaSet): boolean {
  return (status?.readyReplicas ?? 0) > 0;
}

/** Whether the object's status is about its present spec. */
export function isObserved({ metadata, status }: KubeObject & { status?: { observedGeneration?: number } }): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
}

export function whyUnobserved(workload: KubeObject): string | undefined {
  return isObserved(workload) ? undefined : `Waiting for Kubernetes to take in the last edit of ${nameOf(workload)}.`;
}

/** Whether every pod that the target has is of the template that it holds. */
export function isRolledOut(target: Deployment): boolean {
  const { replicas = 0, updatedReplicas = 0 } = target.status ?? {};
  return isObserved(target) && updatedReplicas === replicas;
}

/** Oldest first. Timestamps are in whole seconds, and Kubernetes breaks a tie by name. */
export function byCreation({ metadata: a }: ReplicaSet, { metadata: b }: ReplicaSet): number {
  return (
    instant(a.creationTimestamp) - instant(b.creationTimestamp) || Number(a.name > b.name) - Number(a.name < b.name)
  );
}

export function revisionOf({ metadata }: ReplicaSet): number {
  return Number(metadata.annotations?.[REVISION] ?? 0);
}

export const REVISION = "deployment.kubernetes.io/revision";

/** How many pods a rolling update may run beyond `replicas`. */
export function maxSurge({ spec: { replicas = 0, strategy } }: Deployment): number {
  return podCount(strategy?.rollingUpdate?.maxSurge ?? 0, replicas, Math.ceil);
}

/** A `maxSurge` or `maxUnavailable` as a number of pods. */
export function podCount(limit: number | string, size: number, round: (exact: number) => number): number {
  return typeof limit === "number" ? limit : round((size * Number.parseInt(limit, 10)) / 100);
}
