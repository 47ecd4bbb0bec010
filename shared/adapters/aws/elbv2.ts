// Reading a load balancer through the ELBv2 API.

import type * as Sdk from "@aws-sdk/client-elastic-load-balancing-v2";
import { type AwsAccess, sdkSettings } from "./access.ts";

export interface LiveGroup {
  readonly arn: string;
  readonly weight: number;
  /** The controller's name for the group, from its tags. */
  readonly resource: string | undefined;
}

export interface Balancer {
  readonly arn: string;
  /** The target groups of each rule that forwards, over all listeners. */
  readonly forwards: readonly (readonly LiveGroup[])[];
}

export interface Elbv2 {
  balancerAt(hostname: string): Promise<Balancer | undefined>;
  targetsOf(groupArn: string): Promise<Sdk.TargetHealth[]>;
}

interface Session {
  readonly sdk: typeof Sdk;
  readonly client: Sdk.ElasticLoadBalancingV2Client;
  readonly options: { readonly abortSignal: AbortSignal };
}

/** For all the calls of one reading together. */
const TIMEOUT_MS = 10_000;
const MAX_ARNS_PER_TAG_CALL = 20;
/** The AWS Load Balancer Controller's tags for an Ingress and for a Gateway, and that of the one built into EKS Auto Mode. */
const RESOURCE_TAGS: readonly unknown[] = [
  "ingress.k8s.aws/resource",
  "gateway.k8s.aws.alb/resource",
  "ingress.eks.amazonaws.com/resource",
];

export async function withElbv2<T>(aws: AwsAccess, read: (api: Elbv2) => Promise<T>): Promise<T> {
  // Loaded here, so that a Release with another router does not pay for it.
  const sdk = await import("@aws-sdk/client-elastic-load-balancing-v2");
  const client = new sdk.ElasticLoadBalancingV2Client({ ...sdkSettings(), ...aws });
  const session = { sdk, client, options: { abortSignal: AbortSignal.timeout(TIMEOUT_MS) } };
  try {
    return await read({ balancerAt: (host) => balancerAt(host, session), targetsOf: (arn) => targetsOf(arn, session) });
  } catch (error) {
    if (!session.options.abortSignal.aborted) throw error;
    throw new Error(`no answer within ${TIMEOUT_MS / 1000} s`, { cause: error });
  } finally {
    client.destroy();
  }
}

async function balancerAt(hostname: string, session: Session): Promise<Balancer | undefined> {
  const arn = await balancerArn(hostname, session);
  if (arn === undefined) return undefined;
  const forwards = (await rulesOf(arn, session)).map(groupsOf).filter((groups) => groups.length > 0);
  const resources = await resourcesOf([...new Set(forwards.flat().map((group) => group.arn))], session);
  return {
    arn,
    forwards: forwards.map((groups) => groups.map((group) => ({ ...group, resource: resources.get(group.arn) }))),
  };
}

async function balancerArn(hostname: string, { sdk, client, options }: Session): Promise<string | undefined> {
  for await (const { LoadBalancers = [] } of sdk.paginateDescribeLoadBalancers({ client }, {}, options)) {
    const found = LoadBalancers.find(({ DNSName }) => DNSName?.toLowerCase() === hostname.toLowerCase());
    if (found) return found.LoadBalancerArn;
  }
  return undefined;
}

async function rulesOf(LoadBalancerArn: string, { sdk, client, options }: Session): Promise<Sdk.Rule[]> {
  const rules: Sdk.Rule[] = [];
  for await (const { Listeners = [] } of sdk.paginateDescribeListeners({ client }, { LoadBalancerArn }, options)) {
    for (const { ListenerArn } of Listeners) {
      for await (const { Rules = [] } of sdk.paginateDescribeRules({ client }, { ListenerArn }, options)) {
        rules.push(...Rules);
      }
    }
  }
  return rules;
}

function groupsOf({ Actions = [] }: Sdk.Rule): Omit<LiveGroup, "resource">[] {
  const forward = Actions.find(({ Type }) => Type === "forward");
  const groups: Sdk.TargetGroupTuple[] = forward?.ForwardConfig?.TargetGroups ?? [
    { TargetGroupArn: forward?.TargetGroupArn },
  ];
  return groups.flatMap(({ TargetGroupArn: arn, Weight: weight = 1 }) => (arn ? { arn, weight } : []));
}

async function resourcesOf(
  arns: readonly string[],
  { sdk, client, options }: Session,
): Promise<Map<string | undefined, string | undefined>> {
  const described: Sdk.TagDescription[] = [];
  for (let start = 0; start < arns.length; start += MAX_ARNS_PER_TAG_CALL) {
    const command = new sdk.DescribeTagsCommand({ ResourceArns: arns.slice(start, start + MAX_ARNS_PER_TAG_CALL) });
    described.push(...((await client.send(command, options)).TagDescriptions ?? []));
  }
  return new Map(
    described.map(({ ResourceArn, Tags }) => [
      ResourceArn,
      Tags?.find(({ Key }) => RESOURCE_TAGS.includes(Key))?.Value,
    ]),
  );
}

async function targetsOf(TargetGroupArn: string, { sdk, client, options }: Session): Promise<Sdk.TargetHealth[]> {
  const reply = await client.send(new sdk.DescribeTargetHealthCommand({ TargetGroupArn }), options);
  return (reply.TargetHealthDescriptions ?? []).flatMap(({ TargetHealth }) => TargetHealth ?? []);
}
