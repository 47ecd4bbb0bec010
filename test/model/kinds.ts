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
  Deployment: Deployment;
  EndpointSlice: EndpointSlice;
  GRPCRoute: Route;
  HTTPRoute: Route;
  Job: Job;
  Namespace: Namespace;
  Pod: Pod;
  ReplicaSet: ReplicaSet;
  Service: Service;
}

export type ObjectOf<Kind extends string> = Kind extends keyof Kinds ? Kinds[Kind] : KubeObject;

export function isReady({ status }: Pod): boolean {
  return status.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export function hasEnded({ status }: Pod): boolean {
  return status.phase === "Failed" || status.phase === "Succeeded";
}
