// What the load balancer behind an Ingress really does. The controller reports none of it on the Ingress.

import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import type { Backends } from "../../../core/model/router.ts";
import type { AwsAccess } from "../../aws/access.ts";
import { forwardsOf, type Ingress, pathsOf, USE_ANNOTATION } from "./actions.ts";
import { type Balancer, type Elbv2, type LiveGroup, withElbv2 } from "./elbv2.ts";

/** A Service has one target group for each of its ports that the Ingress uses. */
export interface AlbArns {
  readonly loadBalancer: string;
  readonly stable: readonly string[];
  readonly canary: readonly string[];
}

interface Group {
  /** `service:port`, for a group of this Ingress. */
  readonly target: string | undefined;
  readonly weight: number;
}

/** Undefined while the Ingress has no load balancer. It rejects if the API does. */
export async function albArns(route: KubeObject, backends: Backends, aws: AwsAccess): Promise<AlbArns | undefined> {
  const hostname = hostnameOf(route);
  const balancer = hostname && (await withElbv2(aws, (api) => api.balancerAt(hostname)));
  if (!balancer) return undefined;
  const groups = liveForwards(balancer, route).flat();
  return {
    loadBalancer: balancer.arn,
    stable: arnsOf(backends.stable, groups),
    canary: arnsOf(backends.canary, groups),
  };
}

/** Why the load balancer does not yet serve what the annotations say. */
export async function balancerProblem(
  ingress: Ingress,
  backends: Backends,
  aws: AwsAccess,
): Promise<string | undefined> {
  const hostname = hostnameOf(ingress);
  if (!hostname) return "its status names no load balancer yet; if this lasts, see the Ingress's events";
  try {
    return await withElbv2(aws, async (api) => {
      const balancer = await api.balancerAt(hostname);
      if (!balancer) return `no load balancer is named ${hostname}; check the cluster's AWS region and account`;
      const live = liveForwards(balancer, ingress);
      return weightsProblem(live, ingress, backends) ?? (await healthProblem(live.flat(), backends, api));
    });
  } catch (error) {
    return apiProblem(error as Error);
  }
}

function hostnameOf({ status }: Ingress): string | undefined {
  return status?.loadBalancer?.ingress?.[0]?.hostname;
}

/** The controller calls a target group `<namespace>/<ingress>-<service>:<port>`. */
function liveForwards({ forwards }: Balancer, { metadata }: Ingress): (Group & LiveGroup)[][] {
  const prefix = `${metadata.namespace}/${metadata.name}-`;
  return forwards.map((groups) =>
    groups.map((group) => ({
      ...group,
      target: group.resource?.startsWith(prefix) ? group.resource.slice(prefix.length) : undefined,
    })),
  );
}

function writtenForwards(ingress: Ingress): Group[][] {
  const actions = forwardsOf(ingress).flatMap(({ inUse, action }) =>
    inUse ? [action.forwardConfig.targetGroups] : [],
  );
  const direct = pathsOf(ingress).filter(({ port }) => port !== USE_ANNOTATION);
  return [
    ...actions.map((groups) =>
      groups.map(({ serviceName, servicePort, weight = 1 }) => ({
        target: serviceName && `${serviceName}:${servicePort}`,
        weight,
      })),
    ),
    ...direct.map(({ name, port }) => [{ target: `${name}:${port}`, weight: 1 }]),
  ];
}

/** Both ways round: every split that is written is live, and no listener still has another. */
function weightsProblem(forwards: readonly Group[][], ingress: Ingress, backends: Backends): string | undefined {
  const live = splitsIn(forwards, backends);
  const written = splitsIn(writtenForwards(ingress), backends);
  if (live === written) return undefined;
  return `the load balancer forwards to ${live}, not yet to ${written}; if this lasts, see the Ingress's events and the controller's log`;
}

/** The distinct splits, in words. Other Services' weights are left out, since their Releases may be changing them. */
function splitsIn(forwards: readonly Group[][], { stable, canary }: Backends): string {
  const splits = forwards.map((groups) =>
    groups
      .filter((group) => isFor(stable, group) || isFor(canary, group))
      .map(({ target, weight }) => (groups.length === 1 ? target : `${target}=${weight}`))
      .sort()
      .join(", "),
  );
  const distinct = [...new Set(splits)].filter(Boolean).sort();
  return distinct.map((split) => `[${split}]`).join(" and ") || `no target group of ${stable}`;
}

async function healthProblem(
  groups: readonly (Group & LiveGroup)[],
  { canary }: Backends,
  api: Elbv2,
): Promise<string | undefined> {
  const weighted = groups.filter(({ weight }) => weight > 0);
  for (const arn of arnsOf(canary, weighted)) {
    const targets = await api.targetsOf(arn);
    if (targets.some(({ State }) => State === "healthy")) continue;
    const states = new Set(targets.map(({ State, Description }) => (Description ? `${State}: ${Description}` : State)));
    return `the target group of ${canary} has no healthy target (${[...states].join("; ") || "none is registered"}); if this lasts, check that its pods pass the load balancer's health check`;
  }
  return undefined;
}

function apiProblem({ name, message }: Error): string {
  const fix = name.startsWith("AccessDenied")
    ? "; allow elasticloadbalancing:DescribeLoadBalancers, DescribeListeners, DescribeRules, DescribeTags and DescribeTargetHealth"
    : "";
  return `could not read its load balancer through the ELBv2 API (${name}: ${message})${fix}`;
}

function arnsOf(service: string, groups: readonly (Group & LiveGroup)[]): string[] {
  return [...new Set(groups.filter((group) => isFor(service, group)).map(({ arn }) => arn))];
}

function isFor(service: string, { target }: Group): boolean {
  return target?.startsWith(`${service}:`) ?? false;
}
