// What an Application Load Balancer really does. Its controller reports none of it in time, on an Ingress or a Gateway.
import type { Backends } from "../../core/model/router.ts";
import type { AwsAccess } from "../aws/access.ts";
import { type Elbv2, type LiveGroup, withElbv2 } from "../aws/elbv2.ts";

export interface Group {
  /** `service:port`, for a group of this route. */
  readonly target: string | undefined;
  readonly weight: number;
}

/** A route as its load balancer should serve it. */
export interface Balanced {
  readonly hostname: string | undefined;
  /** The target groups of each rule. */
  readonly written: readonly (readonly Group[])[];
  targetOf(group: LiveGroup): string | undefined;
}

type Live = (Group & LiveGroup)[][];

export const HAND_OVER_PROBLEM =
  "a load balancer must register each pod in stable's target group before the old ones stop";

/** Why the load balancer does not yet serve what the route says. */
export function balancerProblem(route: Balanced, backends: Backends, aws: AwsAccess): Promise<string | undefined> {
  return judge(route, aws, async (live, api) => {
    const weighted = live.flat().filter(({ weight }) => weight > 0);
    return weightsProblem(live, route, backends) ?? (await unhealthy(weighted, [backends.canary], api));
  });
}

/** Why one of the Services has a target group with no healthy target, whatever its weight. */
export function healthProblem(
  route: Balanced,
  services: readonly string[],
  aws: AwsAccess,
): Promise<string | undefined> {
  return judge(route, aws, (live, api) => unhealthy(live.flat(), services, api));
}

async function judge(
  { hostname, targetOf }: Balanced,
  aws: AwsAccess,
  find: (live: Live, api: Elbv2) => Promise<string | undefined>,
): Promise<string | undefined> {
  if (!hostname) return "its status names no load balancer yet; if this lasts, see its events";
  try {
    return await withElbv2(aws, async (api) => {
      const balancer = await api.balancerAt(hostname);
      if (!balancer) return `no load balancer is named ${hostname}; check the cluster's AWS region and account`;
      return find(
        balancer.forwards.map((groups) => groups.map((group) => ({ ...group, target: targetOf(group) }))),
        api,
      );
    });
  } catch (error) {
    return apiProblem(error as Error);
  }
}

/** Both ways round: every split that is written is live, and no listener still has another. */
function weightsProblem(forwards: Live, route: Balanced, backends: Backends): string | undefined {
  const live = splitsIn(forwards, backends);
  const written = splitsIn(route.written, backends);
  if (live === written) return undefined;
  return `the load balancer forwards to ${live}, not yet to ${written}; if this lasts, see its events and the controller's log`;
}

/** The distinct splits, in words. Other Services' weights are left out, since their Releases may be changing them. */
function splitsIn(forwards: Balanced["written"], { stable, canary }: Backends): string {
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

async function unhealthy(groups: Live[number], services: readonly string[], api: Elbv2): Promise<string | undefined> {
  for (const service of services) {
    for (const arn of arnsOf(service, groups)) {
      const targets = await api.targetsOf(arn);
      if (targets.some(({ State }) => State === "healthy")) continue;
      const states = new Set(
        targets.map(({ State, Description }) => (Description ? `${State}: ${Description}` : State)),
      );
      return `the target group of ${service} has no healthy target (${[...states].join("; ") || "none is registered"}); if this lasts, check that its pods pass the load balancer's health check`;
    }
  }
  return undefined;
}

function apiProblem({ name, message }: Error): string {
  const fix = name.startsWith("AccessDenied")
    ? "; allow elasticloadbalancing:DescribeLoadBalancers, DescribeListeners, DescribeRules, DescribeTags and DescribeTargetHealth"
    : "";
  return `could not read its load balancer through the ELBv2 API (${name}: ${message})${fix}`;
}

export function arnsOf(service: string, groups: readonly (Group & LiveGroup)[]): string[] {
  return [...new Set(groups.filter((group) => isFor(service, group)).map(({ arn }) => arn))];
}

function isFor(service: string, { target }: Group): boolean {
  return target?.startsWith(`${service}:`) ?? false;
}
