import type { Condition, KubeObject, Labels, Pod, PodSpec, Reference, Route } from "../sandbox/objects.ts";

export interface Requirement {
  readonly key: string;
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist";
  readonly values?: readonly string[];
}

export interface LabelSelector {
  readonly matchLabels?: Labels;
  readonly matchExpressions?: readonly Requirement[];
}

export interface PodTemplate {
  readonly metadata?: { readonly labels?: Labels; readonly annotations?: Labels };
  readonly spec: PodSpec;
}

/** A count of zero is left out, as the API server does, except for a ReplicaSet's `replicas`. */
export interface WorkloadStatus {
  readonly observedGeneration?: number;
  readonly replicas?: number;
  readonly readyReplicas?: number;
  readonly availableReplicas?: number;
  readonly conditions?: readonly Condition[];
}

export interface ReplicaSet extends KubeObject {
  readonly spec: { readonly replicas: number; readonly selector: LabelSelector; readonly template: PodTemplate };
  readonly status: WorkloadStatus;
}

export interface Deployment extends KubeObject {
  readonly spec: ReplicaSet["spec"] & {
    readonly paused?: boolean;
    readonly revisionHistoryLimit: number;
    readonly strategy: {
      readonly type: "RollingUpdate" | "Recreate";
      readonly rollingUpdate?: { readonly maxSurge: number | string; readonly maxUnavailable: number | string };
    };
  };
  readonly status: WorkloadStatus & {
    readonly updatedReplicas?: number;
    readonly unavailableReplicas?: number;
    readonly collisionCount?: number;
  };
}

export interface ControllerRevision extends KubeObject {
  readonly revision: number;
  readonly data: { readonly spec: { readonly template: PodTemplate & { readonly $patch: "replace" } } };
}

interface RevisedSpec {
  readonly selector: LabelSelector;
  readonly template: PodTemplate;
  readonly minReadySeconds?: number;
  readonly revisionHistoryLimit: number;
}

export interface StatefulSet extends KubeObject {
  readonly spec: RevisedSpec & {
    readonly replicas: number;
    readonly serviceName: string;
    readonly ordinals?: { readonly start?: number };
    readonly podManagementPolicy: "OrderedReady" | "Parallel";
    readonly updateStrategy: {
      readonly type: "RollingUpdate" | "OnDelete";
      readonly rollingUpdate?: { readonly partition: number };
    };
    readonly volumeClaimTemplates?: readonly { readonly metadata: { readonly name: string }; readonly spec: object }[];
  };
  readonly status: WorkloadStatus & {
    readonly currentReplicas?: number;
    readonly updatedReplicas?: number;
    readonly currentRevision?: string;
    readonly updateRevision?: string;
  };
}

export interface DaemonSet extends KubeObject {
  readonly spec: RevisedSpec & {
    readonly updateStrategy: {
      readonly type: "RollingUpdate" | "OnDelete";
      readonly rollingUpdate?: { readonly maxUnavailable?: number | string; readonly maxSurge?: number | string };
    };
  };
  readonly status: {
    readonly observedGeneration?: number;
    readonly desiredNumberScheduled: number;
    readonly currentNumberScheduled: number;
    readonly numberMisscheduled: number;
    readonly numberReady: number;
    readonly updatedNumberScheduled?: number;
    readonly numberAvailable?: number;
    readonly numberUnavailable?: number;
  };
}

export interface PodDisruptionBudget extends KubeObject {
  readonly spec: {
    readonly selector?: LabelSelector;
    readonly minAvailable?: number | string;
    readonly maxUnavailable?: number | string;
    readonly unhealthyPodEvictionPolicy?: "IfHealthyBudget" | "AlwaysAllow";
  };
  readonly status: {
    readonly observedGeneration?: number;
    readonly disruptionsAllowed: number;
    readonly currentHealthy: number;
    readonly desiredHealthy: number;
    readonly expectedPods: number;
    /** When the eviction of each pod was granted, until the controller has seen that pod go. */
    readonly disruptedPods?: Readonly<Record<string, string>>;
    readonly conditions?: readonly Condition[];
  };
}

export interface Job extends KubeObject {
  readonly spec: {
    readonly suspend?: boolean;
    readonly activeDeadlineSeconds?: number;
    readonly template: PodTemplate;
  };
  readonly status: { readonly startTime?: string; readonly conditions?: readonly Condition[] };
}

export interface Service extends KubeObject {
  readonly spec: {
    readonly type: string;
    readonly selector?: Labels;
    readonly clusterIP?: string;
    readonly ports?: readonly {
      readonly name?: string;
      readonly port: number;
      readonly targetPort?: number | string;
    }[];
  };
}

export interface Endpoint {
  readonly addresses: readonly string[];
  readonly conditions: { readonly ready: boolean; readonly serving: boolean; readonly terminating: boolean };
  readonly targetRef: Reference & { readonly uid: string };
}

export interface EndpointSlice extends KubeObject {
  /** Left out where there are none; a real API server sends null. */
  readonly endpoints?: readonly Endpoint[];
  readonly ports?: readonly { readonly name: string }[];
}

export interface Namespace extends KubeObject {
  readonly status: { readonly phase: "Active" | "Terminating" };
}

interface Kinds {
  ControllerRevision: ControllerRevision;
  DaemonSet: DaemonSet;
  Deployment: Deployment;
  EndpointSlice: EndpointSlice;
  GRPCRoute: Route;
  HTTPRoute: Route;
  Job: Job;
  Namespace: Namespace;
  Pod: Pod;
  PodDisruptionBudget: PodDisruptionBudget;
  ReplicaSet: ReplicaSet;
  Service: Service;
  StatefulSet: StatefulSet;
}

export type ObjectOf<Kind extends string> = Kind extends keyof Kinds ? Kinds[Kind] : KubeObject;

export function isReady({ status }: Pod): boolean {
  return status.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** When a ready pod will have been so for `minReadySeconds`. Infinite for any other. */
export function availableAt({ status }: Pod, minReadySeconds = 0): number {
  const ready = status.conditions?.find(({ type, status }) => type === "Ready" && status === "True");
  if (!ready) return Number.POSITIVE_INFINITY;
  return minReadySeconds && Date.parse(ready.lastTransitionTime ?? "") + minReadySeconds * 1000;
}

/** A number, or a percentage of `total` that is rounded up. */
export function scaledUp(value: number | string, total: number): number {
  return typeof value === "number" ? value : Math.ceil((Number.parseInt(value, 10) * total) / 100);
}

export function hasEnded({ status }: Pod): boolean {
  return status.phase === "Failed" || status.phase === "Succeeded";
}
