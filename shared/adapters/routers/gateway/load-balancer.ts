// A route of the AWS Load Balancer Controller, which reports Accepted and ResolvedRefs before it has built anything.
import { KINDS } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import type { Backends, Split } from "../../../core/model/router.ts";
import type { KubeClient } from "../../kube/client.ts";
import { listIfReadable } from "../driver.ts";
import type { Balanced } from "../load-balancer.ts";
import { instanceTargetProblem, listBindings, readBalancerNeighbours, splitServices } from "../target-groups.ts";
import { readGateways } from "./features.ts";
import { isServedBy, rulesOf } from "./route.ts";

export function isLoadBalanced(route: KubeObject): boolean {
  return isServedBy(route, "gateway.k8s.aws/alb");
}

export async function readConfigurations(kube: KubeClient, namespace: string): Promise<KubeObject[]> {
  const lists = [
    readBalancerNeighbours(kube, namespace),
    listIfReadable(kube, KINDS.TargetGroupConfiguration, namespace),
  ];
  return (await Promise.all(lists)).flat();
}

export function loadBalancerProblem(
  backends: Backends,
  { sticky, mirror }: Split,
  neighbours: readonly KubeObject[],
): string | undefined {
  if (sticky || mirror > 0)
    return `an Application Load Balancer's route cannot ${sticky ? "set a cookie; remove stickiness" : "mirror requests; remove the setMirrorRoute step"}`;
  const fix = "set targetType: ip in its TargetGroupConfiguration";
  return splitServices(neighbours, backends)
    .map((service) => instanceTargetProblem(neighbours, service, undefined, fix))
    .find(Boolean);
}

/** The first problem that `judge` finds on the load balancer of any of the route's Gateways. */
export async function onEachBalancer(
  kube: KubeClient,
  route: KubeObject,
  { namespace }: Backends,
  judge: (balanced: Balanced) => Promise<string | undefined>,
): Promise<string | undefined> {
  if (!isLoadBalanced(route)) return undefined;
  const [gateways, bindings] = await Promise.all([readGateways(kube, route), listBindings(kube, namespace)]);
  const written = rulesOf(route).map(({ backendRefs = [] }) =>
    backendRefs.map(({ name, port, weight = 1, namespace: its = route.metadata.namespace }) => ({
      target: its === namespace ? `${name}:${port}` : undefined,
      weight,
    })),
  );
  // The controller has a binding for each target group, and tags that with `<gateway>:<namespace>-<route>:<kind>-…`.
  const targetOf: Balanced["targetOf"] = ({ arn, resource }) => {
    const service = bindings.find(({ spec }) => spec.targetGroupARN === arn)?.spec.serviceRef;
    const isThisRoutes = resource?.includes(`:${route.metadata.namespace}-${route.metadata.name}:`);
    return service && isThisRoutes ? `${service.name}:${service.port}` : undefined;
  };
  const hostnames = gateways.length > 0 ? gateways.map(({ status }) => status?.addresses?.[0]?.value) : [undefined];
  return (await Promise.all(hostnames.map((hostname) => judge({ hostname, written, targetOf })))).find(Boolean);
}
