import { KINDS } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import type { Split } from "../../../core/model/router.ts";
import type { KubeClient } from "../../kube/client.ts";
import { ifStatus } from "../../kube/errors.ts";
import { ofKind } from "../driver.ts";
import type { GatewayRoute } from "./route.ts";

export interface Gateway extends KubeObject {
  readonly spec: {
    readonly gatewayClassName: string;
    readonly listeners?: readonly { readonly name: string; readonly port: number; readonly hostname?: string }[];
  };
  readonly status?: { readonly addresses?: readonly { readonly value: string }[] };
}

interface GatewayClass extends KubeObject {
  /** Plain names before Gateway API 1.2. */
  readonly status?: { readonly supportedFeatures?: readonly (string | { readonly name: string })[] };
}

/** The features that a split needs, each with what to do without it. */
function neededFor({ mirror, sticky }: Split): [feature: string, fix: string][] {
  const all: [boolean, string, string][] = [
    [mirror > 0, "HTTPRouteRequestMirror", "remove the setMirrorRoute step"],
    [mirror > 0 && mirror < 100, "HTTPRouteRequestPercentageMirror", "mirror 100% or remove the step"],
    [sticky !== undefined, "HTTPRouteResponseHeaderModification", "remove stickiness"],
  ];
  return all.flatMap(([needed, ...feature]) => (needed ? [feature] : []));
}

export async function readGateways(kube: KubeClient, route: KubeObject): Promise<Gateway[]> {
  const reading = ((route as GatewayRoute).spec.parentRefs ?? []).map(
    ({ kind = "Gateway", namespace = route.metadata.namespace, name }) =>
      kind === "Gateway"
        ? kube.get<Gateway>(KINDS.Gateway, namespace, name).catch(ifStatus(403, undefined))
        : undefined,
  );
  return (await Promise.all(reading)).filter((gateway) => gateway !== undefined);
}

/** The classes of the route's Gateways, if one of the splits needs more than weights and matches. */
export async function readClasses(
  kube: KubeClient,
  route: KubeObject,
  splits: readonly Split[],
): Promise<KubeObject[]> {
  const gateways = splits.flatMap(neededFor).length > 0 ? await readGateways(kube, route) : [];
  const reading = gateways.map(({ spec }) =>
    kube.get(KINDS.GatewayClass, undefined, spec.gatewayClassName).catch(ifStatus(403, undefined)),
  );
  return (await Promise.all(reading)).filter((each) => each !== undefined);
}

/**
 * Why a Gateway of the route cannot serve the split. The route's own status would not tell: a controller may accept
 * a filter that it lacks, and then fail every request. A class that lists no features is taken at its word.
 */
export function featureProblem(neighbours: readonly KubeObject[], split: Split): string | undefined {
  for (const { metadata, status } of ofKind<GatewayClass>(neighbours, KINDS.GatewayClass)) {
    const features = status?.supportedFeatures?.map((each) => (typeof each === "string" ? each : each.name)) ?? [];
    const missing = features.length > 0 && neededFor(split).find(([feature]) => !features.includes(feature));
    if (missing) return `GatewayClass ${metadata.name} does not support ${missing[0]}; ${missing[1]}`;
  }
  return undefined;
}
