import { KINDS } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import type { KubeClient } from "../../kube/client.ts";
import { ifStatus } from "../../kube/errors.ts";
import type { GatewayRoute } from "./route.ts";

interface Gateway extends KubeObject {
  readonly spec: { readonly gatewayClassName: string };
}

interface GatewayClass extends KubeObject {
  /** Plain names before Gateway API 1.2. */
  readonly status?: { readonly supportedFeatures?: readonly (string | { readonly name: string })[] };
}

/**
 * Why a Gateway of the route cannot mirror this share. The route's own status would not tell: a controller may accept
 * a filter that it lacks, and then fail every request. A class that lists no features is taken at its word.
 */
export async function mirrorProblem(kube: KubeClient, route: KubeObject, percent: number): Promise<string | undefined> {
  const needed = ["HTTPRouteRequestMirror", ...(percent < 100 ? ["HTTPRouteRequestPercentageMirror"] : [])];
  for (const { kind = "Gateway", namespace = route.metadata.namespace, name } of (route as GatewayRoute).spec
    .parentRefs ?? []) {
    const gatewayClass =
      kind === "Gateway" ? await classOf(kube, namespace, name).catch(ifStatus(403, undefined)) : undefined;
    const features = gatewayClass?.status?.supportedFeatures?.map((each) =>
      typeof each === "string" ? each : each.name,
    );
    const missing = features?.length ? needed.find((feature) => !features.includes(feature)) : undefined;
    if (!missing) continue;
    const fix = missing === needed[0] ? "remove the step" : "mirror 100% or remove the step";
    return `GatewayClass ${gatewayClass?.metadata.name} does not support ${missing}; ${fix}`;
  }
  return undefined;
}

async function classOf(kube: KubeClient, namespace: string | undefined, name: string) {
  const gateway = await kube.get<Gateway>(KINDS.Gateway, namespace, name);
  return gateway && kube.get<GatewayClass>(KINDS.GatewayClass, undefined, gateway.spec.gatewayClassName);
}
