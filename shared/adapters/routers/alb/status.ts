// An Ingress as its load balancer should serve it.
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import type { Backends } from "../../../core/model/router.ts";
import type { AwsAccess } from "../../aws/access.ts";
import { withElbv2 } from "../../aws/elbv2.ts";
import type { Ingress } from "../ingress.ts";
import { arnsOf, type Balanced, type Group } from "../load-balancer.ts";
import { forwardsInUse, pathsOf, USE_ANNOTATION } from "./actions.ts";

/** A Service has one target group for each of its ports that the Ingress uses. */
export interface AlbArns {
  readonly loadBalancer: string;
  readonly stable: readonly string[];
  readonly canary: readonly string[];
}

/** The controller calls a target group `<namespace>/<ingress>-<service>:<port>`. */
export function balanced(ingress: Ingress): Balanced {
  const prefix = `${ingress.metadata.namespace}/${ingress.metadata.name}-`;
  return {
    hostname: ingress.status?.loadBalancer?.ingress?.[0]?.hostname,
    written: writtenForwards(ingress),
    targetOf: ({ resource }) => (resource?.startsWith(prefix) ? resource.slice(prefix.length) : undefined),
  };
}

/** Undefined while the Ingress has no load balancer. It rejects if the API does. */
export async function albArns(route: KubeObject, backends: Backends, aws: AwsAccess): Promise<AlbArns | undefined> {
  const { hostname, targetOf } = balanced(route);
  const balancer = hostname && (await withElbv2(aws, (api) => api.balancerAt(hostname)));
  if (!balancer) return undefined;
  const groups = balancer.forwards.flat().map((group) => ({ ...group, target: targetOf(group) }));
  return {
    loadBalancer: balancer.arn,
    stable: arnsOf(backends.stable, groups),
    canary: arnsOf(backends.canary, groups),
  };
}

function writtenForwards(ingress: Ingress): Group[][] {
  const direct = pathsOf(ingress).filter(({ port }) => port !== USE_ANNOTATION);
  return [
    ...forwardsInUse(ingress).map(({ action }) =>
      action.forwardConfig.targetGroups.map(({ serviceName, servicePort, weight = 1 }) => ({
        target: serviceName && `${serviceName}:${servicePort}`,
        weight,
      })),
    ),
    ...direct.map(({ name, port }) => [{ target: `${name}:${port}`, weight: 1 }]),
  ];
}
