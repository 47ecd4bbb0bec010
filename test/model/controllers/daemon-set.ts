import type { Pod } from "../../sandbox/objects.ts";
import { nodeFor } from "../../sandbox/pod-status.ts";
import { TEMPLATE_GENERATION } from "../api/revise.ts";
import { type DaemonSet, hasEnded, isReady, scaledUp } from "../kinds.ts";
import { hasLabels } from "../selectors.ts";
import type { Client, Controller } from "./controller.ts";
import { historyOf, REVISION_LABEL, revisionLabelOf, updateRevisionOf } from "./controller-revisions.ts";

/** What one sync works from. */
interface Pass {
  readonly client: Client;
  readonly set: DaemonSet;
  readonly hash: string;
  /** The nodes that should run a pod, each with the pod that it has. */
  readonly wanted: ReadonlyMap<string, Pod | undefined>;
  /** The pods of other nodes. */
  readonly strays: readonly Pod[];
}

/** It picks nodes by `nodeSelector` alone, and does not roll by `maxSurge`. */
export const daemonSetController: Controller<DaemonSet> = {
  name: "daemonset",
  watches: ["DaemonSet", "Pod", "Node"],

  notice(client, object, { actor, after }) {
    if (object.kind === "Pod") client.queueOwner(object, "DaemonSet");
    else if (object.kind === "DaemonSet" && actor !== "daemonset") client.queue(object);
    // As in Kubernetes, a node's removal goes unnoticed until something else brings on a sync.
    else if (object.kind === "Node" && after) for (const set of client.store.list("DaemonSet")) client.queue(set);
  },

  sync(client, set) {
    const update = set.metadata.deletionTimestamp ? undefined : updateRevisionOf(client, set);
    if (!update) return;
    const pods = client.podsOf(set);
    const nodes = client.store
      .list("Node")
      .filter(({ metadata }) => hasLabels(set.spec.template.spec.nodeSelector, metadata.labels));
    const wanted = new Map(
      nodes.map(({ metadata: { name } }) => [name, pods.find(({ spec }) => nodeFor(spec) === name)]),
    );
    const strays = pods.filter(({ spec }) => !wanted.has(nodeFor(spec)));
    const pass = { client, set, hash: revisionLabelOf(update) ?? "", wanted, strays };
    place(pass);
    if (set.spec.updateStrategy.type === "RollingUpdate") roll(pass);
    report(pass);
    const old = historyOf(client, set).slice(0, -1);
    const unused = old.filter((revision) => !pods.some((pod) => revisionLabelOf(pod) === revisionLabelOf(revision)));
    for (const revision of unused.slice(0, Math.max(0, old.length - set.spec.revisionHistoryLimit)))
      client.delete(revision);
  },
};

/** A pod that was bound to a node that is gone is left to the pod garbage collector, which the model lacks. */
function place(pass: Pass): void {
  const { client, wanted, strays } = pass;
  for (const [node, pod] of wanted) {
    if (!pod) createPod(pass, node);
    else if (hasEnded(pod) && !pod.metadata.deletionTimestamp) client.delete(pod);
  }
  for (const pod of strays) {
    if (!pod.metadata.deletionTimestamp && (!pod.spec.nodeName || isOnLiveNode(client, pod))) client.delete(pod);
  }
}

function isOnLiveNode({ store }: Client, { spec }: Pod): boolean {
  return store.get("Node", undefined, nodeFor(spec)) !== undefined;
}

function createPod({ client, set, hash }: Pass, node: string): void {
  const { metadata, spec } = set.spec.template;
  const generation = set.metadata.annotations?.[TEMPLATE_GENERATION] ?? "";
  const labels = { ...metadata?.labels, [REVISION_LABEL]: hash, "pod-template-generation": generation };
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  client.createFor(set, "v1", "Pod", {
    metadata: { ...metadata, generateName: `${set.metadata.name}-`, labels },
    spec: { ...spec, affinity },
  });
}

/** Outdated pods that are not available go at once, and others as `maxUnavailable` leaves room. */
function roll({ client, set, hash, wanted }: Pass): void {
  const pods = [...wanted.values()].filter((pod): pod is Pod => pod !== undefined && !pod.metadata.deletionTimestamp);
  const available = pods.filter((pod) => client.isAvailable(pod, set));
  const limit = scaledUp(set.spec.updateStrategy.rollingUpdate?.maxUnavailable ?? 1, wanted.size);
  let room = limit - (wanted.size - available.length);
  for (const pod of pods) {
    if (revisionLabelOf(pod) !== hash && !hasEnded(pod) && (!available.includes(pod) || room-- > 0)) client.delete(pod);
  }
}

/** As in Kubernetes, these are the pods from before this pass, the terminating ones too. */
function report({ client, set, hash, wanted, strays }: Pass): void {
  const pods = [...wanted.values()].filter((pod) => pod !== undefined);
  const available = pods.filter((pod) => client.isAvailable(pod, set)).length;
  const status = {
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: wanted.size,
    currentNumberScheduled: pods.length,
    numberMisscheduled: strays.filter((pod) => isOnLiveNode(client, pod)).length,
    numberReady: pods.filter(isReady).length,
    updatedNumberScheduled: pods.filter((pod) => revisionLabelOf(pod) === hash).length || undefined,
    numberAvailable: available || undefined,
    numberUnavailable: wanted.size - available || undefined,
  };
  client.report({ ...set, status });
}
