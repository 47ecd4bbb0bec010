import type { Condition, Pod } from "../../sandbox/objects.ts";
import { messageOf } from "../api/failures.ts";
import { hasEnded, isReady, type ReplicaSet } from "../kinds.ts";
import type { Client, Controller } from "./controller.ts";

export const replicaSetController: Controller<ReplicaSet> = {
  name: "replicaset",
  watches: ["ReplicaSet", "Pod"],

  notice(client, object, { actor }) {
    if (object.kind === "Pod") client.queueOwner(object, "ReplicaSet");
    else if (actor !== "replicaset") client.queue(object);
  },

  sync(client, set) {
    const pods = client.podsOf(set).filter((pod) => !pod.metadata.deletionTimestamp && !hasEnded(pod));
    const shortfall = set.metadata.deletionTimestamp ? 0 : set.spec.replicas - pods.length;
    if (shortfall < 0) for (const pod of leastUsefulFirst(pods).slice(0, -shortfall)) client.delete(pod);
    const failure = createPods(client, set, shortfall);
    // As in Kubernetes, these are the pods from before this pass; the next one counts its effect.
    const ready = pods.filter(isReady).length || undefined;
    const status = {
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas: ready,
      availableReplicas: ready,
      conditions: failure && [client.since(failure, set.status.conditions)],
    };
    client.report({ ...set, status });
  },
};

function createPods(client: Client, set: ReplicaSet, count: number): Condition | undefined {
  const { metadata, spec } = set.spec.template;
  for (let made = 0; made < count; made++) {
    const draft = { metadata: { ...metadata, generateName: `${set.metadata.name}-` }, spec };
    const response = client.createFor(set, "v1", "Pod", draft);
    if (response.status === 201) continue;
    // Each attempt draws a new pod name; keeping the first message stops the status from churning.
    const message = set.status.conditions?.[0]?.message ?? messageOf(response);
    return { type: "ReplicaFailure", status: "True", reason: "FailedCreate", message };
  }
  return undefined;
}

/** Unscheduled, pending, unready, ready; and the newest first among equals. */
function leastUsefulFirst(pods: readonly Pod[]): Pod[] {
  const progress = (pod: Pod) =>
    Number(!!pod.spec.nodeName) + Number(pod.status.phase === "Running") + Number(isReady(pod));
  return pods.toReversed().sort((a, b) => progress(a) - progress(b));
}
