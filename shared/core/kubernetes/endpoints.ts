import { OWNER_LABEL } from "./names.ts";
import { type EndpointSlice, isService, type KubeObject, type Service } from "./objects.ts";

/** Services with their EndpointSlices. `target` may be one more Service. */
export interface ServiceObjects {
  readonly target?: KubeObject;
  readonly services: readonly Service[];
  readonly endpoints: readonly EndpointSlice[];
}

export const SERVICE_NAME_LABEL = "kubernetes.io/service-name";

export function serviceNamed(
  observed: Pick<ServiceObjects, "services">,
  name: string | undefined,
): Service | undefined {
  return observed.services.find(({ metadata }) => metadata.name === name);
}

export function anyServiceNamed(observed: ServiceObjects, name: string | undefined): Service | undefined {
  const { target } = observed;
  return target && isService(target) && target.metadata.name === name ? target : serviceNamed(observed, name);
}

/**
 * The slices of an earlier Service with the same name linger until they are collected. So do the endpoints of a canary
 * Service that a new Release has taken over, until their controller has copied its labels too.
 */
export function isSliceOf(slice: EndpointSlice, service: Service): boolean {
  const { labels, ownerReferences = [] } = slice.metadata;
  const stale = ownerReferences.some(({ kind, uid }) => kind === "Service" && uid !== service.metadata.uid);
  const owner = service.metadata.labels?.[OWNER_LABEL];
  const outdated = (labels?.[OWNER_LABEL] ?? owner) !== owner;
  return labels?.[SERVICE_NAME_LABEL] === service.metadata.name && !stale && !outdated;
}

/** The pods that the Service sends traffic to. Dual-stack slices list each pod twice. */
export function readyEndpoints(observed: ServiceObjects, name: string | undefined): ReadonlySet<string> {
  const ready = slicesOf(observed, name).flatMap(readyIn);
  return new Set(ready.map(({ targetRef, addresses }) => targetRef?.name ?? addresses.join()));
}

/** The Service's ports on which some ready pod is reached. */
export function servedPorts(observed: ServiceObjects, name: string | undefined): number[] {
  const names = slicesOf(observed, name).flatMap((slice) => (readyIn(slice).length > 0 && slice.ports) || []);
  const ports = anyServiceNamed(observed, name)?.spec.ports ?? [];
  return ports.filter((port) => names.some((each) => (each.name ?? "") === (port.name ?? ""))).map(({ port }) => port);
}

/** A slice lists its pods as ready even if they have none of the Service's ports, and so get no request. */
function slicesOf(observed: ServiceObjects, name: string | undefined): EndpointSlice[] {
  const service = anyServiceNamed(observed, name);
  return observed.endpoints.filter(
    (slice) => service && isSliceOf(slice, service) && (slice.ports?.length || !service.spec.ports?.length),
  );
}

function readyIn({ endpoints }: EndpointSlice): NonNullable<EndpointSlice["endpoints"]> {
  return (endpoints ?? []).filter(({ conditions }) => conditions?.ready !== false);
}

/** An ExternalName Service has no endpoints to wait for. */
export function hasEndpoints(observed: ServiceObjects, name: string | undefined): boolean {
  const service = anyServiceNamed(observed, name);
  return service !== undefined && (service.spec.type === "ExternalName" || readyEndpoints(observed, name).size > 0);
}
