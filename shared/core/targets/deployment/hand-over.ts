// Promotion by hand-over: Baton makes the canary's ReplicaSet, and later makes the target its owner. A Deployment takes
// as its new ReplicaSet the oldest that it owns with its own template, and its rolling update goes on from there.

import { hasEndpoints, readyEndpoints, serviceNamed } from "../../kubernetes/endpoints.ts";
import { KINDS } from "../../kubernetes/kinds.ts";
import {
  type Deployment,
  HASH_LABEL,
  isDeleting,
  isOwnedBy,
  type KubeObject,
  nameOf,
  type OwnerReference,
  type ReplicaSet,
  referenceTo,
  withMetadata,
} from "../../kubernetes/objects.ts";
import { pick, same } from "../../kubernetes/values.ts";
import { isLive, maxSurge, REVISION, replicaSetsOf } from "../../kubernetes/workloads.ts";
import { carriesAllTraffic } from "../../model/capacity.ts";
import type { Effect, WaitReason } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release, templatesOf } from "../../model/release.ts";
import { DRAIN_ANNOTATION } from "../../ownership/copies.ts";
import { type Edit, edit, markOf } from "../../ownership/edits.ts";
import { marked, unmarked } from "../../ownership/marks.ts";
import { templateOf } from "./templates.ts";

const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";

function controlledBy(owner: KubeObject): OwnerReference[] {
  return [{ ...referenceTo(owner), controller: true, blockOwnerDeletion: true }];
}

/** An empty ReplicaSet of the Deployment's template, as its controller would make it. With no owner, the target would adopt it. */
export function replicaSetFor(owner: Deployment, name: string, hash: string): ReplicaSet {
  const { selector, template, minReadySeconds } = owner.spec;
  const labels = { ...template.metadata?.labels, [HASH_LABEL]: hash };
  return {
    apiVersion: KINDS.ReplicaSet.apiVersion,
    kind: KINDS.ReplicaSet.kind,
    metadata: { name, namespace: owner.metadata.namespace, labels, ownerReferences: controlledBy(owner) },
    spec: {
      replicas: 0,
      minReadySeconds,
      selector: { ...selector, matchLabels: { ...selector.matchLabels, [HASH_LABEL]: hash } },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
}

/** The ReplicaSet that Baton made, if this Deployment owns it now. */
export function canarySetOf(
  release: Release,
  observed: Observed,
  owner: KubeObject | undefined,
): ReplicaSet | undefined {
  const { handOver, canaryReplicaSet } = release.status.claim ?? {};
  return handOver
    ? replicaSetsOf(observed, owner).find(({ metadata }) => metadata.name === canaryReplicaSet)
    : undefined;
}

export function isHandedOver(release: Release, observed: Observed): boolean {
  return canarySetOf(release, observed, observed.target) !== undefined;
}

/**
 * The canary's ReplicaSet, if the target can take it now. A paused Deployment at once cuts the larger of two ReplicaSets
 * until both fit `replicas` and `maxSurge`, ready or not. So the canary must not be the larger, nor lack more than the surge.
 */
export function adoptable(release: Release, observed: Observed): ReplicaSet | undefined {
  const { canary } = observed;
  const target = observed.target as Deployment;
  const set = canarySetOf(release, observed, canary);
  if (!set || !canary || isDeleting(canary) || !(canary as Deployment).spec.replicas) return undefined;
  // A target that an autoscaler has shrunk needs the canary beside it until it has grown back.
  if (!carriesAllTraffic(release, target.spec.replicas ?? 0)) return undefined;
  const { replicas = 0 } = set.spec;
  const available = set.status?.availableReplicas ?? 0;
  const fits = replicas <= (target.spec.replicas ?? 0) && replicas - available <= maxSurge(target);
  return available > 0 && replicas > 0 && fits && twinsOf(release, observed).length === 0 ? set : undefined;
}

/** The target's own ReplicaSets of the new template, from an earlier attempt or from before a rollback. */
function twinsOf(release: Release, { target, replicaSets }: Observed): ReplicaSet[] {
  const { next } = templatesOf(release);
  return replicaSets.filter((each) => target && isOwnedBy(each, target) && same(templateOf(each, target), next));
}

/** Kubernetes would prefer an older ReplicaSet of the same template to the canary's. */
export function deleteTwins(release: Release, observed: Observed): Effect[] {
  const twins = canarySetOf(release, observed, observed.canary) ? twinsOf(release, observed) : [];
  return twins.filter((each) => !isLive(each) && !isDeleting(each)).map((object) => ({ verb: "delete", object }));
}

/** Makes the target the owner. Without the two annotations, its controller would take the move for a change of size. */
export function adoption(release: Release, set: ReplicaSet, target: Deployment): Edit[] {
  const { replicas = 0 } = target.spec;
  const annotations = {
    ...pick(set.metadata.annotations, (key) => !key.startsWith(REVISION) && key !== DRAIN_ANNOTATION),
    [DESIRED_REPLICAS]: String(replicas),
    [MAX_REPLICAS]: String(replicas + maxSurge(target)),
  };
  return edit(
    set,
    withMetadata(unmarked(set, release.metadata.uid), { annotations, ownerReferences: controlledBy(target) }),
  );
}

/** Makes a stalled handler's move of the ReplicaSet conflict. */
export function fenceCanarySet(release: Release, observed: Observed): Edit[] {
  const set = canarySetOf(release, observed, observed.canary);
  return set ? edit(set, marked(set, markOf(release, "copy"))) : [];
}

/** Stable's pods may all stop at the move, so a Service that was pinned to them must have the canary's first. */
export function endpointsWait(release: Release, observed: Observed): WaitReason | undefined {
  const { backends, canaryReplicaSet = "" } = claimOf(release);
  const service = serviceNamed(observed, backends?.stable);
  if (!service || !adoptable(release, observed) || !hasEndpoints(observed, backends?.canary)) return undefined;
  const joined = [...readyEndpoints(observed, backends?.stable)].some((pod) => pod.startsWith(canaryReplicaSet));
  return joined ? undefined : { why: `Waiting for ${nameOf(service)} to reach the canary's pods.`, on: "endpoints" };
}
