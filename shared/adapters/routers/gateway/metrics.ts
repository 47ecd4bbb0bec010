// What the controllers of a route call its backends in their metrics.
import type { Preset } from "../../../contract/analysis.ts";
import type { Variables } from "../../../core/analysis/variables.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import { escapeRegex, same } from "../../../core/kubernetes/values.ts";
import type { Backends } from "../../../core/model/router.ts";
import { type BackendRef, type Filter, type GatewayRoute, isServedBy } from "./route.ts";

const CONTROLLERS: Readonly<Record<string, Preset["source"]>> = {
  "traefik.io/": "traefik",
  "gateway.envoyproxy.io/": "envoyGateway",
  "istio.io/": "istio",
  "linkerd.io/": "linkerd",
};

export function metricSources(route: KubeObject): Preset["source"][] {
  return Object.entries(CONTROLLERS).flatMap(([controller, source]) => (isServedBy(route, controller) ? source : []));
}

/** It does nothing to a request. */
const APART = { type: "RequestHeaderModifier", requestHeaderModifier: { remove: ["x-baton-canary"] } } as Filter;

/** Envoy Gateway counts all the backends of a rule together, unless one of them has a filter. */
export function countedApart(
  { filters = [], ...backend }: BackendRef,
  route: KubeObject,
  isCanary: boolean,
): BackendRef {
  const own = filters.filter((filter) => !same(filter, APART));
  const wanted = isCanary && own.length === 0 && metricSources(route).includes("envoyGateway") ? [APART] : own;
  return wanted.length > 0 ? { ...backend, filters: wanted } : backend;
}

export function backendPatterns(route: KubeObject, backends: Backends): Variables {
  const entries = (["stable", "canary"] as const).flatMap((side) => [
    [`${side}.traefikService`, traefikPattern(backends.namespace, backends[side])],
    [`${side}.envoyCluster`, envoyPattern(route as GatewayRoute, backends.namespace, backends[side])],
  ]);
  return Object.fromEntries(entries);
}

/** Traefik 3.7.1 names a backend by its Service alone, and later versions put its route and rule before that. */
function traefikPattern(namespace: string, service: string): string {
  const name = `${namespace}-${service}`;
  return `(${name}-(http|grpc)|(http|grpc)route-.+-[0-9a-f]{20}-svc-${name})-[0-9]+@kubernetesgateway`;
}

/** A rule's own cluster counts only while the Service is all that is in it. */
function envoyPattern({ kind, metadata, spec }: GatewayRoute, namespace: string, service: string): string {
  const prefix = escapeRegex(`${kind.toLowerCase()}/${metadata.namespace}/${metadata.name}/rule/`);
  const clusters = (spec.rules ?? []).flatMap(({ backendRefs = [] }, rule) => {
    const own = backendRefs.flatMap((each, index) =>
      each.name === service && (each.namespace ?? metadata.namespace) === namespace ? index : [],
    );
    return [
      ...own.map((index) => `${rule}/backend/${index}`),
      ...(own.length > 0 && own.length === backendRefs.length ? [rule] : []),
    ];
  });
  return `${prefix}(${clusters.join("|")})`;
}
