import type { Pod } from "../../sandbox/objects.ts";
import { equal } from "../json.ts";
import { type Endpoint, type EndpointSlice, hasEnded, isReady, type Service } from "../kinds.ts";
import { hasLabels } from "../selectors.ts";
import type { Controller } from "./controller.ts";

const MANAGED = { "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io" };

/** Keeps one EndpointSlice for each Service that has a selector. */
export const endpointSliceController: Controller<Service> = {
  name: "endpointslice",
  watches: ["Service", "Pod", "EndpointSlice"],

  notice(client, object, { actor, before }) {
    if (object.kind === "Service") client.queue(object);
    else if (object.kind === "EndpointSlice") {
      if (actor !== "endpointslice") client.queueOwner(object, "Service");
    } else if ((object as Pod).status.podIP) {
      for (const service of client.store.list("Service", object.metadata.namespace)) {
        if (isBehind(service, object as Pod) || (before && isBehind(service, before as Pod))) client.queue(service);
      }
    }
  },

  sync(client, service) {
    const { name, namespace } = service.metadata;
    if (!service.spec.selector) return;
    const pods = client.store.list("Pod", namespace);
    const selected = pods.filter((pod) => isBehind(service, pod) && pod.status.podIP && !hasEnded(pod));
    const endpoints = selected.map(endpointOf);
    const ports = (service.spec.ports ?? []).filter((port) => selected.some((pod) => hasPort(pod, port.targetPort)));
    const content = {
      addressType: "IPv4",
      endpoints: endpoints.length > 0 ? endpoints : undefined,
      ports: ports.length > 0 ? ports.map(({ name = "" }) => ({ name })) : undefined,
    };
    const slice = client.store.dependentsOf(service).find(({ kind }) => kind === "EndpointSlice") as
      | EndpointSlice
      | undefined;
    const labels = { ...service.metadata.labels, ...MANAGED, "kubernetes.io/service-name": name };
    if (!slice) {
      const metadata = { generateName: `${name}-`, labels };
      client.createFor(service, "discovery.k8s.io/v1", "EndpointSlice", { metadata, ...content });
    } else if (
      !equal([content.endpoints, content.ports], [slice.endpoints, slice.ports]) ||
      !equal(labels, slice.metadata.labels)
    ) {
      client.update(slice, { ...slice, metadata: { ...slice.metadata, labels }, ...content });
    }
  },
};

function isBehind({ spec: { selector } }: Service, { metadata }: Pod): boolean {
  return selector !== undefined && hasLabels(selector, metadata.labels);
}

/** A number is taken on trust, and a name is looked up. */
function hasPort({ spec }: Pod, targetPort: number | string | undefined): boolean {
  const containers = spec.containers as readonly { ports?: readonly { name?: string }[] }[];
  return (
    typeof targetPort !== "string" || containers.some(({ ports }) => ports?.some(({ name }) => name === targetPort))
  );
}

function endpointOf(pod: Pod): Endpoint {
  const { name, namespace, uid, deletionTimestamp } = pod.metadata;
  const serving = isReady(pod);
  const terminating = deletionTimestamp !== undefined;
  return {
    addresses: [pod.status.podIP ?? ""],
    conditions: { ready: serving && !terminating, serving, terminating },
    targetRef: { kind: "Pod", name, namespace, uid },
  };
}
