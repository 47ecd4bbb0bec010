import type { Transport } from "../../shared/adapters/kube/transport.ts";
import { bodyOf } from "./connect.ts";
import type { Labels, Pod } from "./objects.ts";

/**
 * Adds a ready Node, on which the kubelet stand-in runs only DaemonSets' pods. In a cluster that tests share, give
 * it a label of the test's own, and the DaemonSet that label as its `nodeSelector`.
 */
export async function addNode(send: Transport, name: string, labels?: Labels): Promise<void> {
  const status = { conditions: [{ type: "Ready", status: "True", reason: "KubeletReady" }] };
  bodyOf(await send({ method: "POST", path: "/api/v1/nodes", body: { metadata: { name, labels }, status } }), 409);
}

/** Removes a Node and then its pods, which Kubernetes' pod garbage collector would do about a minute later. */
export async function removeNode(send: Transport, name: string): Promise<void> {
  bodyOf(await send({ method: "DELETE", path: `/api/v1/nodes/${name}` }), 404);
  const listed = await send({ method: "GET", path: "/api/v1/pods", query: { fieldSelector: `spec.nodeName=${name}` } });
  for (const { metadata } of bodyOf<{ items: Pod[] }>(listed).items) {
    const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
    bodyOf(await send({ method: "DELETE", path, body: { gracePeriodSeconds: 0 } }), 404);
  }
}
