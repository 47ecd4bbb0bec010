import {
  type Deployment,
  type EndpointSlice,
  HASH_LABEL,
  isDeleting,
  isDeployment,
  isOwnedBy,
  isService,
  type Pod,
  type ReplicaSet,
  type Service,
} from "../kubernetes/objects.ts";
import { markOn } from "../ownership/marks.ts";
import type { Route } from "../ownership/route-mark.ts";
import type { StoredRelease } from "./release.ts";

/** What one hop saw of the objects that the claim names. Whatever is missing is gone, or was not asked for. */
export interface Observed {
  /** A target that was deleted and made again is another object, and counts as gone. */
  readonly target?: Deployment | Service;
  readonly canary?: Deployment;
  readonly replicaSets: readonly ReplicaSet[];
  readonly canaryPods?: readonly Pod[];
  readonly services: readonly Service[];
  /** Every Service of the namespace but Baton's canaries. */
  readonly allServices?: readonly Service[];
  readonly endpoints: readonly EndpointSlice[];
  readonly route?: Route;
  /** Why the route, as written, has not taken effect. */
  readonly routePending?: string;
  /** The target's Releases, once this one has succeeded. */
  readonly releases?: readonly StoredRelease[];
  readonly namespaceTerminating?: boolean;
}

export const NOTHING_OBSERVED: Observed = { replicaSets: [], services: [], endpoints: [] };

export const SERVICE_NAME_LABEL = "kubernetes.io/service-name";
const MANAGED_BY_LABEL = "endpointslice.kubernetes.io/managed-by";
const SLICE_CONTROLLER = "endpointslice-controller.k8s.io";

export function serviceNamed(observed: Pick<Observed, "services">, name: string | undefined): Service | undefined {
  return observed.services.find(({ metadata }) => metadata.name === name);
}

export function targetDeployment({ target }: Pick<Observed, "target">): Deployment | undefined {
  return target && isDeployment(target) ? target : undefined;
}

export function stableSize(observed: Pick<Observed, "target">): number {
  return targetDeployment(observed)?.spec.replicas ?? 0;
}

export function hashOf(replicaSet: ReplicaSet): string | undefined {
  return replicaSet.metadata.labels?.[HASH_LABEL];
}

export function replicaSetsOf(observed: Pick<Observed, "replicaSets">, owner: Deployment | undefined): ReplicaSet[] {
  return observed.replicaSets.filter((each) => owner && isOwnedBy(each, owner) && !isDeleting(each));
}

export function isLive(replicaSet: ReplicaSet): boolean {
  return (replicaSet.spec.replicas ?? 0) > 0;
}

export function hasReadyPods({ status }: ReplicaSet): boolean {
  return (status?.readyReplicas ?? 0) > 0;
}

/** Whether the Deployment's status is about its present spec. */
export function isObserved({ metadata, status }: Deployment): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
}

function anyServiceNamed(observed: Observed, name: string | undefined): Service | undefined {
  const { target } = observed;
  return target && isService(target) && target.metadata.name === name ? target : serviceNamed(observed, name);
}

/** The slices of an earlier Service with the same name linger until they are collected. */
function isSliceOf(slice: EndpointSlice, service: Service): boolean {
  const { labels, ownerReferences = [] } = slice.metadata;
  const stale = ownerReferences.some(({ kind, uid }) => kind === "Service" && uid !== service.metadata.uid);
  return labels?.[SERVICE_NAME_LABEL] === service.metadata.name && !stale;
}

/** The pods that the Service sends traffic to. Dual-stack slices list each pod twice. */
export function readyEndpoints(observed: Observed, name: string | undefined): ReadonlySet<string> {
  const ready = slicesOf(observed, name).flatMap(readyIn);
  return new Set(ready.map(({ targetRef, addresses }) => targetRef?.name ?? addresses.join()));
}

/** The Service's ports on which some ready pod is reached. */
export function servedPorts(observed: Observed, name: string | undefined): number[] {
  const names = slicesOf(observed, name).flatMap((slice) => (readyIn(slice).length > 0 && slice.ports) || []);
  const ports = anyServiceNamed(observed, name)?.spec.ports ?? [];
  return ports.filter((port) => names.some((each) => (each.name ?? "") === (port.name ?? ""))).map(({ port }) => port);
}

/** A slice lists its pods as ready even if they have none of the Service's ports, and so get no request. */
function slicesOf(observed: Observed, name: string | undefined): EndpointSlice[] {
  const service = anyServiceNamed(observed, name);
  return observed.endpoints.filter(
    (slice) => service && isSliceOf(slice, service) && (slice.ports?.length || !service.spec.ports?.length),
  );
}

function readyIn({ endpoints }: EndpointSlice): NonNullable<EndpointSlice["endpoints"]> {
  return (endpoints ?? []).filter(({ conditions }) => conditions?.ready !== false);
}

/** Kubernetes copies a Service's labels to its slices, so the mark there tells which selector they were made for. */
export function endpointsLag(observed: Observed, name: string | undefined, owner: string): boolean {
  const service = anyServiceNamed(observed, name);
  if (!service?.spec.selector || service.spec.type === "ExternalName") return false;
  return observed.endpoints
    .filter((slice) => isSliceOf(slice, service) && slice.metadata.labels?.[MANAGED_BY_LABEL] === SLICE_CONTROLLER)
    .some((slice) => markOn(slice, owner) !== markOn(service, owner));
}

/** An ExternalName Service has no endpoints to wait for. */
export function hasEndpoints(observed: Observed, name: string | undefined): boolean {
  const service = anyServiceNamed(observed, name);
  return service !== undefined && (service.spec.type === "ExternalName" || readyEndpoints(observed, name).size > 0);
}
