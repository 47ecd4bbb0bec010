import { diagnose } from "../../kubernetes/diagnosis.ts";
import { KINDS } from "../../kubernetes/kinds.ts";
import {
  type Deployment,
  HASH_LABEL,
  isDeleting,
  type KubeObject,
  nameOf,
  ownerName,
  type Pod,
  type PodTemplate,
} from "../../kubernetes/objects.ts";
import { selectorQuery } from "../../kubernetes/selectors.ts";
import { copiedLabels } from "../../kubernetes/services.ts";
import { instant } from "../../kubernetes/time.ts";
import { escapeRegex, pick } from "../../kubernetes/values.ts";
import { hashOf, isLive, replicaSetsOf } from "../../kubernetes/workloads.ts";
import type { Side } from "../../model/observed.ts";
import { claimOf, isAborting, isPromoting, type Release, templatesOf } from "../../model/release.ts";
import { percentOf } from "../../model/sizing.ts";
import { CANARY_FINALIZER, ownership } from "../../ownership/copies.ts";
import { edit, markOf } from "../../ownership/edits.ts";
import { lastWriter, marked, markOn, markValue } from "../../ownership/marks.ts";
import type { PodDriver } from "../driver.ts";
import { canarySetOf, isHandedOver, replicaSetFor } from "./hand-over.ts";
import { stampsOf } from "./templates.ts";

/** At 0 replicas, and with no owner reference: a foreground delete would collect its pods under traffic. */
function canaryDeployment(release: Release, target: Deployment, name: string): Deployment {
  const template = templatesOf(release).next as PodTemplate;
  const extra = release.spec.canaryMetadata;
  const own = ownership(release);
  return {
    apiVersion: target.apiVersion,
    kind: target.kind,
    metadata: {
      name,
      namespace: target.metadata.namespace,
      labels: { ...copiedLabels(target.metadata.labels), ...own.labels },
      annotations: own.annotations,
      finalizers: claimOf(release).guardCanary ? [CANARY_FINALIZER] : undefined,
    },
    spec: {
      replicas: 0,
      // A paused Deployment scales the ReplicaSet that it has, and makes none of its own.
      paused: claimOf(release).handOver,
      selector: target.spec.selector,
      minReadySeconds: target.spec.minReadySeconds,
      progressDeadlineSeconds: target.spec.progressDeadlineSeconds,
      template: {
        ...template,
        metadata: {
          ...template.metadata,
          labels: { ...template.metadata?.labels, ...extra?.labels },
          annotations: pick({ ...template.metadata?.annotations, ...extra?.annotations }, () => true),
        },
      },
    },
  };
}

/** How long an abort waits for terminating pods. A dead node would otherwise hold the target for ever. */
const TERMINATION_WAIT = 30_000;

/** The API server cuts a generated name's prefix to this. */
const POD_PREFIX_LENGTH = 58;

/** Uses no more of a regular expression than Datadog can turn into a wildcard. */
function podPattern(replicaSet: string): string {
  return `${escapeRegex(`${replicaSet}-`.slice(0, POD_PREFIX_LENGTH))}.*`;
}

function sideOf(workload: KubeObject | undefined, revision?: string, pods?: readonly Pod[]): Side | undefined {
  if (!workload) return undefined;
  const { spec, status = {} } = workload as Deployment;
  const { replicas: current = 0, readyReplicas: ready = 0, availableReplicas: available = 0 } = status;
  return { revision, desired: spec.replicas ?? 0, current, ready, available, deleting: isDeleting(workload), pods };
}

export const deploymentCanary = {
  revisions: ({ metadata: { namespace }, spec }: Deployment) => ({
    replicaSets: { kind: KINDS.ReplicaSet, namespace, labels: selectorQuery(spec.selector) },
  }),

  sideVariables: ["hash", "pods", "workload"],

  variables: (target, { canary, canaryHash, canaryReplicaSet, stableHash }) => ({
    "canary.hash": canaryHash,
    "canary.pods": canaryReplicaSet && podPattern(canaryReplicaSet),
    "canary.workload": canary,
    "stable.hash": stableHash,
    "stable.pods": stableHash && podPattern(`${target}-${stableHash}`),
    "stable.workload": target,
  }),

  queries(release) {
    const { namespace } = release.metadata;
    const { canary, canaryHash, selector } = claimOf(release);
    return {
      canary: canary ? { kind: KINDS.Deployment, namespace, name: canary } : undefined,
      replicaSets: { kind: KINDS.ReplicaSet, namespace, labels: selector },
      pods: canaryHash ? { kind: KINDS.Pod, namespace, labels: `${selector},${HASH_LABEL}=${canaryHash}` } : undefined,
    };
  },

  // After a hand-over the canary's Deployment is empty, and after the promotion's end no canary is left.
  sides(release, observed) {
    const { claim } = release.status;
    const adopted = canarySetOf(release, observed, observed.target);
    const canary = adopted ? (isPromoting(release) ? adopted : undefined) : observed.canary;
    return {
      stable: sideOf(observed.target, claim?.stableHash),
      canary: sideOf(canary, claim?.canaryHash, observed.canaryPods),
    };
  },

  isHandedOver,

  // Once promoted, the target's pods have the same hash.
  canaryPods: (release, pods) => pods.filter((pod) => ownerName(pod) === claimOf(release).canaryReplicaSet),

  createCanary(release, observed) {
    const { target, canary, replicaSets } = observed;
    const { canary: name, handOver, canaryReplicaSet = "", canaryHash = "" } = claimOf(release);
    if (!name) return [];
    const wanted = canaryDeployment(release, target as Deployment, name);
    if (!canary) return edit(undefined, marked(wanted, markOf(release, "copy", "0")));
    if (!handOver || replicaSets.some(({ metadata }) => metadata.name === canaryReplicaSet)) return [];
    return edit(undefined, replicaSetFor({ ...wanted, metadata: canary.metadata }, canaryReplicaSet, canaryHash));
  },

  // The hash is read from the canary's ReplicaSet, since computing it would only guess at Kubernetes' own.
  identifyCanary(release, observed) {
    const [first] = replicaSetsOf(observed, observed.canary);
    const replicaSet = claimOf(release).handOver ? canarySetOf(release, observed, observed.canary) : first;
    if (claimOf(release).canary && !replicaSet) return undefined;
    return {
      stuckHashes: undefined,
      canaryHash: replicaSet && hashOf(replicaSet),
      canaryReplicaSet: replicaSet?.metadata.name,
    };
  },

  scaleCanary(release, observed, wanted) {
    const canary = observed.canary as Deployment | undefined;
    if (!canary) return [];
    const keeps = wanted === "keep" || isDeleting(canary) || isHandedOver(release, observed);
    const replicas = keeps ? (canary.spec.replicas ?? 0) : wanted;
    const mark = markOf(release, "copy", String(replicas));
    if (replicas === canary.spec.replicas && markOn(canary, mark.owner) === markValue(mark)) return [];
    // This write's new stamp would roll the canary.
    const stamped = observed.target && stampsOf(observed.target).length > 0 && claimOf(release).canaryHash;
    const spec = { ...canary.spec, replicas, ...(stamped && { paused: true }) };
    return [{ before: canary, after: marked({ ...canary, spec }, mark), rebases: true }];
  },

  diagnoseCanary: (observed) => diagnose(replicaSetsOf(observed, observed.canary), observed.canaryPods ?? []),

  canaryDamage(release, observed) {
    const { canary: name, canaryHash } = claimOf(release);
    const { canary } = observed;
    if (!name) return undefined;
    if (!canary || isDeleting(canary))
      return `The canary, Deployment ${release.metadata.namespace}/${name}, was deleted.`;
    if (claimOf(release).handOver && !canarySetOf(release, observed, canary))
      return `The ReplicaSet of the canary, ${nameOf(canary)}, was deleted.`;
    const edited = replicaSetsOf(observed, canary).some((each) => isLive(each) && hashOf(each) !== canaryHash);
    return edited ? `The template of the canary, ${nameOf(canary)}, was edited by ${lastWriter(canary)}.` : undefined;
  },

  newShare(release, observed) {
    let fresh = isHandedOver(release, observed) ? 0 : (sideOf(observed.canary)?.ready ?? 0);
    let old = 0;
    for (const replicaSet of replicaSetsOf(observed, observed.target)) {
      if (hashOf(replicaSet) === claimOf(release).stableHash) old += replicaSet.status?.readyReplicas ?? 0;
      else fresh += replicaSet.status?.readyReplicas ?? 0;
    }
    return percentOf(fresh, fresh + old);
  },

  canaryRemains(release, observed, overdue, now) {
    const adopted = canarySetOf(release, observed, observed.target);
    const { canaryPods: pods = [], replicaSets } = observed;
    const { canaryReplicaSet } = claimOf(release);
    const live = pods.some((pod) => !isDeleting(pod));
    const why = "Waiting for the canary's pods to stop.";
    // Pods that the target was handed are its own to stop, and are waited for only once it has decided to.
    if (adopted) return live && isAborting(release) && !isLive(adopted) && !overdue ? { why, on: "pods" } : undefined;
    if (overdue) {
      // No deadline lets a rejected version back in.
      const wayOut = `If nothing is going to stop them: kubectl delete replicaset/${canaryReplicaSet} -n ${release.metadata.namespace}`;
      return live && isAborting(release) ? { why: `${why} ${wayOut}`, on: "pods" } : undefined;
    }
    // After a promotion they run what the target runs, and are left to end like the pods of any rolling update.
    const patient = isAborting(release) && now - instant(release.status.stageSince) < TERMINATION_WAIT;
    if (live || (patient && pods.length > 0)) return { why, on: "pods" };
    return replicaSets.some(({ metadata }) => metadata.name === canaryReplicaSet)
      ? { why, on: "replicaSets" }
      : undefined;
  },

  isRolling: (target: Deployment) => !target.spec.paused,
} satisfies Partial<PodDriver>;
