import type { Container, KubeObject, Pod } from "../../sandbox/objects.ts";
import { isEmpty } from "../json.ts";
import type { DaemonSet, Deployment, PodTemplate, Service, StatefulSet } from "../kinds.ts";
import type { Store } from "../store.ts";

const INITIAL_STATUS: Readonly<Record<string, object>> = {
  CustomResourceDefinition: { conditions: [{ type: "Established", status: "True" }] },
  DaemonSet: { currentNumberScheduled: 0, numberMisscheduled: 0, desiredNumberScheduled: 0, numberReady: 0 },
  Deployment: {},
  Job: {},
  Namespace: { phase: "Active" },
  Pod: { phase: "Pending" },
  PodDisruptionBudget: { disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 0, expectedPods: 0 },
  ReplicaSet: { replicas: 0 },
  Service: { loadBalancer: {} },
  StatefulSet: { replicas: 0, availableReplicas: 0 },
};

export function initialStatus(kind: string): object | undefined {
  return INITIAL_STATUS[kind];
}

/** The object's spec with the defaults that the API server fills in. */
export function defaultedSpec(object: KubeObject, before: KubeObject | undefined, store: Store): unknown {
  if (object.spec === before?.spec) return object.spec;
  if (object.apiVersion === "apps/v1" && object.kind === "Deployment") {
    return deploymentSpec(object.spec ?? {}, before as Deployment | undefined);
  }
  if (object.apiVersion === "apps/v1" && object.kind === "StatefulSet") {
    return statefulSetSpec(object.spec ?? {}, before as StatefulSet | undefined);
  }
  if (object.apiVersion === "apps/v1" && object.kind === "DaemonSet") {
    return daemonSetSpec(object.spec ?? {}, before as DaemonSet | undefined);
  }
  if (object.apiVersion === "v1" && object.kind === "Service") {
    return serviceSpec(object.spec ?? {}, before as Service | undefined, store);
  }
  return object.spec;
}

/** Go leaves an empty map or list out of the JSON that it writes. */
export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return isEmpty(value) ? undefined : value;
}

function deploymentSpec(spec: Partial<Deployment["spec"] & { progressDeadlineSeconds: number }>, before?: Deployment) {
  const type = spec.strategy?.type ?? "RollingUpdate";
  const { maxSurge = "25%", maxUnavailable = "25%" } = spec.strategy?.rollingUpdate ?? {};
  return {
    ...spec,
    replicas: spec.replicas ?? 1,
    paused: spec.paused || undefined,
    revisionHistoryLimit: spec.revisionHistoryLimit ?? 10,
    progressDeadlineSeconds: spec.progressDeadlineSeconds ?? 600,
    strategy: type === "Recreate" ? spec.strategy : { type, rollingUpdate: { maxSurge, maxUnavailable } },
    template: spec.template === before?.spec.template ? spec.template : podTemplate(spec.template),
  };
}

/** `rollingUpdate` is filled in only where the type is too. Its `maxUnavailable` is behind a feature gate that is off. */
function statefulSetSpec(spec: Partial<StatefulSet["spec"]>, before?: StatefulSet): object {
  const { type, rollingUpdate }: Partial<StatefulSet["spec"]["updateStrategy"]> = spec.updateStrategy ?? {};
  const partitioned = rollingUpdate || !type ? { partition: rollingUpdate?.partition ?? 0 } : undefined;
  return {
    podManagementPolicy: "OrderedReady",
    persistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain", whenScaled: "Retain" },
    serviceName: "",
    ...revisedSpec(spec, before),
    replicas: spec.replicas ?? 1,
    updateStrategy: { type: type ?? "RollingUpdate", rollingUpdate: partitioned },
  };
}

function daemonSetSpec(spec: Partial<DaemonSet["spec"]>, before?: DaemonSet): object {
  const type = spec.updateStrategy?.type ?? "RollingUpdate";
  const { maxUnavailable = 1, maxSurge = 0 } = spec.updateStrategy?.rollingUpdate ?? {};
  const rolling = { type, rollingUpdate: { maxUnavailable, maxSurge } };
  return { ...revisedSpec(spec, before), updateStrategy: type === "RollingUpdate" ? rolling : spec.updateStrategy };
}

function revisedSpec(spec: Partial<(StatefulSet | DaemonSet)["spec"]>, before?: StatefulSet | DaemonSet): object {
  return {
    ...spec,
    minReadySeconds: spec.minReadySeconds || undefined,
    revisionHistoryLimit: spec.revisionHistoryLimit ?? 10,
    template: spec.template === before?.spec.template ? spec.template : podTemplate(spec.template),
  };
}

function podTemplate({ metadata, spec }: Partial<PodTemplate> = {}): object {
  const { containers, initContainers }: Partial<Pod["spec"]> = spec ?? {};
  return {
    metadata: { ...metadata, labels: unlessEmpty(metadata?.labels), annotations: unlessEmpty(metadata?.annotations) },
    spec: {
      dnsPolicy: "ClusterFirst",
      restartPolicy: "Always",
      schedulerName: "default-scheduler",
      securityContext: {},
      terminationGracePeriodSeconds: 30,
      ...spec,
      containers: containers?.map(container),
      initContainers: unlessEmpty(initContainers)?.map(container),
    },
  };
}

function container(given: Partial<Container> & { readonly ports?: readonly object[] }): object {
  const { image = "" } = given;
  const pinned = /:[^/]+$/.test(image) && !image.endsWith(":latest");
  return {
    imagePullPolicy: pinned ? "IfNotPresent" : "Always",
    resources: {},
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    ...given,
    ports: unlessEmpty(given.ports)?.map((port) => ({ protocol: "TCP", ...port })),
  };
}

function serviceSpec(spec: Partial<Service["spec"]>, before: Service | undefined, store: Store): object {
  const { type = "ClusterIP" } = spec;
  const clusterIP =
    type === "ExternalName"
      ? undefined
      : spec.clusterIP || before?.spec.clusterIP || serviceAddress(store.nextSerial());
  return {
    sessionAffinity: "None",
    ...spec,
    type,
    clusterIP,
    clusterIPs: clusterIP && [clusterIP],
    selector: unlessEmpty(spec.selector),
    ports: spec.ports?.map((port) => ({ protocol: "TCP", ...port, targetPort: port.targetPort ?? port.port })),
  };
}

function serviceAddress(serial: number): string {
  return `10.${96 + ((serial >> 16) & 15)}.${(serial >> 8) & 255}.${serial & 255}`;
}
