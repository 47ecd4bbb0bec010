import type { Pod } from "../../sandbox/objects.ts";
import {
  awaitsStatus,
  fateOf,
  NODE_NAME,
  nodeFor,
  podAddress,
  restingStatus,
  SLOW_START_MS,
} from "../../sandbox/pod-status.ts";
import { share } from "../json.ts";
import type { Client, Controller } from "./controller.ts";

/** The scheduler and the kubelet. One step starts a pod, as its images dictate, or ends a terminating one. */
export const kubeletController: Controller<Pod> = {
  name: "kubelet",
  watches: ["Pod"],

  notice(client, object, { before, after }) {
    if (after?.metadata.deletionGracePeriodSeconds) client.queue(object);
    else if (!before) client.queue(object, isSlow(object as Pod) ? client.store.now() + SLOW_START_MS : undefined);
  },

  sync(client, pod) {
    if (pod.metadata.deletionTimestamp) client.delete(pod, { gracePeriodSeconds: 0 });
    else if (awaitsStatus(pod) && hasNode(client, pod)) start(client, pod);
  },
};

function isSlow({ spec }: Pod): boolean {
  return fateOf(spec) === "slow";
}

/** The default node needs no object. */
function hasNode({ store }: Client, { spec }: Pod): boolean {
  const name = nodeFor(spec);
  return name === NODE_NAME || name === spec.nodeName || store.get("Node", undefined, name) !== undefined;
}

function start(client: Client, pod: Pod): void {
  const status = restingStatus(pod, podAddress(client.store.nextSerial()), client.store.timestamp());
  const spec = status.podIP ? { ...pod.spec, nodeName: nodeFor(pod.spec) } : pod.spec;
  client.report({ ...pod, spec, status });
}

/** The pod once its readiness probe has begun to pass or to fail. */
export function withReadiness(pod: Pod, ready: boolean, time: string): Pod {
  const status = ready ? "True" : "False";
  const conditions = pod.status.conditions?.map((condition) =>
    condition.type.endsWith("Ready") && condition.status !== status
      ? { type: condition.type, status, lastTransitionTime: time }
      : condition,
  );
  const containerStatuses = pod.status.containerStatuses?.map((container) => ({ ...container, ready }));
  return share({ ...pod, status: { ...pod.status, conditions, containerStatuses } }, pod);
}

/** The pod once its node has evicted it. It stays, `Failed`, until someone deletes it. */
export function evicted(pod: Pod, time: string): Pod {
  const { status } = withReadiness(pod, false, time);
  const message = "The node was low on resource: memory.";
  return { ...pod, status: { ...status, phase: "Failed", reason: "Evicted", message } };
}
