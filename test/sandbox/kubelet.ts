import type { Transport } from "../../shared/adapters/kube/transport.ts";
import { bodyOf, endpointFor, transportFor } from "./connect.ts";
import { mirror } from "./mirror.ts";
import { addNode } from "./nodes.ts";
import { keyOf, type Pod, timestamp } from "./objects.ts";
import { awaitsStatus, fateOf, NODE_NAME, nodeFor, podAddress, restingStatus, SLOW_START_MS } from "./pod-status.ts";
import { WorkQueue } from "./work-queue.ts";

/**
 * Stands in for the scheduler and the kubelet until `signal` aborts. It reports on each pod once (see
 * pod-status.ts), so a test may overwrite that status.
 */
export async function startKubelet(kubeconfig: string, signal: AbortSignal): Promise<void> {
  const send = transportFor(kubeconfig);
  await addNode(send, NODE_NAME);
  const queue = new WorkQueue(signal);
  const endpoint = endpointFor(kubeconfig);
  const pods = await mirror<Pod>({ endpoint, path: "/api/v1/pods", signal, onChange: (key) => queue.add(key) });
  const slowUntil = new Map<string, number>();
  let addresses = 0;

  function isStillStarting({ metadata }: Pod): boolean {
    const until = slowUntil.get(metadata.uid) ?? Date.now() + SLOW_START_MS;
    slowUntil.set(metadata.uid, until);
    const left = until - Date.now();
    if (left > 0) queue.addAfter(keyOf(metadata), left);
    return left > 0;
  }

  queue.start(async (key) => {
    const pod = pods.get(key);
    if (!pod) return;
    if (pod.metadata.deletionTimestamp) return finishDeletion(send, pod);
    if (!awaitsStatus(pod)) return;
    const fate = fateOf(pod.spec);
    if (fate !== "unschedulable" && !pod.spec.nodeName) return bind(send, pod);
    if (fate === "slow" && isStillStarting(pod)) return;
    await report(send, pod, podAddress(++addresses));
  });
}

// Each write below tolerates 404 and 409: the pod has changed since, and the watch will bring it back.

async function bind(send: Transport, pod: Pod): Promise<void> {
  const { name, uid } = pod.metadata;
  const body = { metadata: { name, uid }, target: { kind: "Node", name: nodeFor(pod.spec) } };
  bodyOf(await send({ method: "POST", path: `${pathOf(pod)}/binding`, body }), 404, 409);
}

async function report(send: Transport, pod: Pod, ip: string): Promise<void> {
  const body = { ...pod, status: { ...pod.status, ...restingStatus(pod, ip, timestamp(Date.now())) } };
  bodyOf(
    await send({ method: "PUT", path: `${pathOf(pod)}/status`, query: { fieldManager: "kubelet" }, body }),
    404,
    409,
  );
}

async function finishDeletion(send: Transport, pod: Pod): Promise<void> {
  if (pod.metadata.deletionGracePeriodSeconds === 0) return;
  const body = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
  bodyOf(await send({ method: "DELETE", path: pathOf(pod), body }), 404, 409);
}

function pathOf({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}
