// Objects as a cluster stores them: Baton's own types, with what only the stand-ins and the model read or fill in.
import type * as baton from "../../shared/core/kubernetes/objects.ts";

export type Labels = baton.Labels;

export interface OwnerReference extends baton.OwnerReference {
  readonly controller?: boolean;
  readonly blockOwnerDeletion?: boolean;
}

export interface ManagedFieldsEntry {
  readonly manager?: string;
  readonly operation?: string;
  readonly apiVersion?: string;
  readonly time?: string;
  readonly subresource?: string;
  readonly fieldsType?: string;
  readonly fieldsV1?: object;
}

export interface Metadata extends baton.Metadata {
  readonly generateName?: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly creationTimestamp: string;
  readonly deletionGracePeriodSeconds?: number;
  readonly ownerReferences?: readonly OwnerReference[];
  readonly managedFields?: readonly ManagedFieldsEntry[];
}

export interface KubeObject extends baton.KubeObject {
  readonly metadata: Metadata;
  readonly spec?: unknown;
  readonly status?: unknown;
}

export interface Condition extends baton.ObjectCondition {
  readonly lastTransitionTime?: string;
}

export type Container = Required<baton.Container>;

interface NodeSelectorTerm {
  readonly matchFields?: readonly {
    readonly key: string;
    readonly operator: string;
    readonly values: readonly string[];
  }[];
}

export interface NodeAffinity {
  readonly requiredDuringSchedulingIgnoredDuringExecution?: { readonly nodeSelectorTerms: readonly NodeSelectorTerm[] };
}

export interface PodSpec {
  readonly containers: readonly Container[];
  readonly initContainers?: readonly Container[];
  readonly nodeName?: string;
  readonly nodeSelector?: Labels;
  readonly affinity?: { readonly nodeAffinity?: NodeAffinity };
  readonly restartPolicy?: string;
  readonly terminationGracePeriodSeconds?: number;
}

export interface ContainerState {
  readonly waiting?: { readonly reason: string; readonly message?: string };
  readonly running?: { readonly startedAt: string };
  readonly terminated?: { readonly reason: string; readonly exitCode: number; readonly finishedAt: string };
}

export interface ContainerStatus extends Container {
  readonly imageID: string;
  readonly ready: boolean;
  readonly restartCount: number;
  readonly state: ContainerState;
  readonly lastState?: ContainerState;
}

export interface PodStatus extends NonNullable<baton.Pod["status"]> {
  readonly phase: "Pending" | "Running" | "Succeeded" | "Failed";
  readonly startTime?: string;
  readonly podIPs?: readonly { readonly ip: string }[];
  readonly conditions?: readonly Condition[];
  readonly containerStatuses?: readonly ContainerStatus[];
  readonly initContainerStatuses?: readonly ContainerStatus[];
}

export interface Pod extends KubeObject {
  readonly spec: PodSpec;
  readonly status: PodStatus;
}

export interface Reference {
  readonly name: string;
  readonly namespace?: string;
  readonly kind?: string;
}

export interface RouteParentStatus {
  readonly parentRef: Reference;
  readonly controllerName: string;
  readonly conditions: readonly Condition[];
}

/** An HTTPRoute or a GRPCRoute. */
export interface Route extends KubeObject {
  readonly spec: {
    readonly parentRefs?: readonly Reference[];
    readonly rules?: readonly { readonly backendRefs?: readonly (Reference & { readonly weight?: number })[] }[];
  };
  readonly status?: { readonly parents?: readonly RouteParentStatus[] };
}

/** Kubernetes keeps its timestamps in whole seconds. */
export function timestamp(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, 19)}Z`;
}

export function keyOf({ namespace = "", name }: Reference): string {
  return `${namespace}/${name}`;
}
