// The ELBv2 query API on loopback, describing what the AWS Load Balancer Controller would build from an Ingress.
// It reads the Ingress with code of its own, so that it cannot share a mistake with the router.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { GatewayRoute } from "../../shared/adapters/routers/gateway/route.ts";
import type { Ingress } from "../../shared/adapters/routers/ingress.ts";
import { digest } from "../../shared/core/kubernetes/values.ts";

export interface AlbWorld {
  /** The Ingress as the controller last reconciled it. Its status names the load balancer. */
  readonly ingress: Ingress | undefined;
  /** In place of the Ingress's rules: an HTTPRoute of the Gateway `edge`, as the controller last reconciled it. */
  readonly route?: GatewayRoute;
  /** The states of each Service's targets, such as `healthy` or `initial`. A Service that is left out has none. */
  readonly health: Readonly<Record<string, readonly string[]>>;
  /** An older Ingress that the last listener still serves. */
  readonly lagging?: Ingress;
  /** Every call gets this error. */
  readonly error?: { readonly status: number; readonly code: string; readonly message: string };
}

export interface Elbv2StandIn {
  /** The value for AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2. */
  readonly url: string;
  /** The actions that were called, in order. */
  readonly calls: readonly string[];
  stop(): Promise<void>;
}

interface Group {
  readonly arn: string;
  readonly service: string;
  readonly resource: string;
  readonly weight: number;
}

const ARN = "arn:aws:elasticloadbalancing:us-east-1:123456789012";
const XMLNS = "http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/";
const LISTENERS = [80, 443].map((port) => `${ARN}:listener/app/k8s-shop/50dc6c495c0c9188/${port}`);
/** Small, so that a client that reads one page misses something. */
const PAGE_SIZE = 1;

export const LOAD_BALANCER_ARN = `${ARN}:loadbalancer/app/k8s-shop/50dc6c495c0c9188`;

export function targetGroupArn(service: string, port: number | string = 80): string {
  return `${ARN}:targetgroup/k8s-${service.slice(0, 20)}/${digest([service, String(port)], 16)}`;
}

class ApiError extends Error {
  readonly code: string;
  readonly status: number;

  constructor(code: string, message: string, status = 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export async function startElbv2(world: () => AlbWorld | Promise<AlbWorld>): Promise<Elbv2StandIn> {
  const calls: string[] = [];
  const server = createServer(async (request, response) => {
    const query = new URLSearchParams(await text(request));
    calls.push(query.get("Action") ?? "");
    const { status, body } = await reply(query, world);
    response.writeHead(status, { "content-type": "text/xml" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function reply(
  query: URLSearchParams,
  world: () => AlbWorld | Promise<AlbWorld>,
): Promise<{ status: number; body: string }> {
  const action = query.get("Action");
  try {
    const result = { [`${action}Result`]: answer(query, await world()), ResponseMetadata: { RequestId: "stand-in" } };
    return { status: 200, body: `<${action}Response xmlns="${XMLNS}">${xml(result)}</${action}Response>` };
  } catch (thrown) {
    const { status, code, message } =
      thrown instanceof ApiError ? thrown : new ApiError("InternalFailure", String(thrown), 500);
    const error = { Error: { Type: status < 500 ? "Sender" : "Receiver", Code: code, Message: message } };
    return { status, body: `<ErrorResponse xmlns="${XMLNS}">${xml(error)}</ErrorResponse>` };
  }
}

function answer(query: URLSearchParams, world: AlbWorld): object {
  if (world.error) throw new ApiError(world.error.code, world.error.message, world.error.status);
  switch (query.get("Action")) {
    case "DescribeLoadBalancers":
      return page("LoadBalancers", balancers(world), query);
    case "DescribeListeners":
      return page("Listeners", listeners(query.get("LoadBalancerArn")), query);
    case "DescribeRules":
      return page("Rules", rules(query.get("ListenerArn") ?? "", world), query);
    case "DescribeTags":
      return { TagDescriptions: tags(query, world) };
    case "DescribeTargetHealth":
      return { TargetHealthDescriptions: targets(query.get("TargetGroupArn"), world) };
    default:
      throw new ApiError("InvalidAction", `Could not find operation ${query.get("Action")}`);
  }
}

function balancers({ ingress }: AlbWorld): object[] {
  const other = { LoadBalancerArn: `${ARN}:loadbalancer/app/other/1`, DNSName: "other.elb.example" };
  const DNSName = ingress?.status?.loadBalancer?.ingress?.[0]?.hostname;
  return DNSName ? [other, { LoadBalancerArn: LOAD_BALANCER_ARN, DNSName }] : [other];
}

function listeners(balancer: string | null): object[] {
  if (balancer !== LOAD_BALANCER_ARN)
    throw new ApiError("LoadBalancerNotFound", "One or more load balancers not found");
  return LISTENERS.map((ListenerArn) => ({ ListenerArn, LoadBalancerArn: balancer }));
}

function rules(listener: string, { ingress, lagging = ingress, route }: AlbWorld): object[] {
  if (!LISTENERS.includes(listener)) throw new ApiError("ListenerNotFound", "One or more listeners not found");
  const forwarding = (routeForwards(route) ?? forwards(listener === LISTENERS.at(-1) ? lagging : ingress)).map(
    (groups, index) => {
      const TargetGroups = groups.map(({ arn, weight }) => ({ TargetGroupArn: arn, Weight: weight }));
      const TargetGroupArn = groups.length === 1 ? groups[0]?.arn : undefined;
      const Actions = [{ Type: "forward", TargetGroupArn, ForwardConfig: { TargetGroups } }];
      return { Priority: index + 1, IsDefault: false, Actions };
    },
  );
  const notFound = { Type: "fixed-response", FixedResponseConfig: { StatusCode: 404 } };
  return [...forwarding, { Priority: "default", IsDefault: true, Actions: [notFound] }];
}

function tags(query: URLSearchParams, world: AlbWorld): object[] {
  const arns = [...query].flatMap(([key, arn]) => (key.startsWith("ResourceArns.member.") ? arn : []));
  if (arns.length < 1 || arns.length > 20) throw new ApiError("ValidationError", "Give from 1 to 20 resources");
  return arns.map((ResourceArn) => ({
    ResourceArn,
    Tags: [
      { Key: "elbv2.k8s.aws/cluster", Value: "stand-in" },
      {
        Key: world.route ? "gateway.k8s.aws.alb/resource" : "ingress.k8s.aws/resource",
        Value: groupAt(ResourceArn, world).resource,
      },
    ],
  }));
}

function targets(arn: string | null, world: AlbWorld): object[] {
  const states = world.health[groupAt(arn, world).service] ?? [];
  return states.map((State, index) => ({ Target: { Id: `10.0.0.${index + 1}`, Port: 8080 }, TargetHealth: { State } }));
}

function groupAt(arn: string | null, { ingress, lagging, route }: AlbWorld): Group {
  const group = (routeForwards(route) ?? [...forwards(ingress), ...forwards(lagging)])
    .flat()
    .find((each) => each.arn === arn);
  if (!group) throw new ApiError("TargetGroupNotFound", "One or more target groups not found");
  return group;
}

function routeForwards(route: GatewayRoute | undefined): Group[][] | undefined {
  const { namespace, name: routeName } = route?.metadata ?? {};
  return route?.spec.rules?.map(({ backendRefs = [] }) =>
    backendRefs.map(({ name, port, weight = 1 }) => ({
      arn: targetGroupArn(name, port),
      resource: `${namespace}/edge:${namespace}-${routeName}:HTTPRoute-${namespace}-${name}:${port}`,
      service: name,
      weight,
    })),
  );
}

function forwards(ingress: Ingress | undefined): Group[][] {
  if (!ingress) return [];
  const { namespace, name, annotations = {} } = ingress.metadata;
  const group = (service: string, port: number | string | undefined, weight = 1): Group => ({
    arn: targetGroupArn(service, port),
    resource: `${namespace}/${name}-${service}:${port}`,
    service,
    weight,
  });
  const services = (ingress.spec?.rules ?? []).flatMap(
    ({ http }) => http?.paths.flatMap(({ backend }) => backend.service ?? []) ?? [],
  );
  return services.map(({ name: backend, port }) => {
    if (port?.name !== "use-annotation") return [group(backend, port?.name ?? port?.number)];
    const { forwardConfig } = JSON.parse(annotations[`alb.ingress.kubernetes.io/actions.${backend}`] ?? "{}");
    const listed: { serviceName: string; servicePort: number; weight?: number }[] = forwardConfig?.targetGroups ?? [];
    return listed.map(({ serviceName, servicePort, weight }) => group(serviceName, servicePort, weight));
  });
}

function page(field: string, items: readonly object[], query: URLSearchParams): object {
  const start = Number(query.get("Marker") ?? 0);
  const end = start + PAGE_SIZE;
  return { [field]: items.slice(start, end), NextMarker: end < items.length ? end : undefined };
}

function xml(value: unknown): string {
  if (Array.isArray(value)) return value.map((member) => xml({ member })).join("");
  if (typeof value !== "object" || value === null)
    return String(value).replace(/[<>&]/g, (c) => `&#${c.charCodeAt(0)};`);
  const fields = Object.entries(value).filter(([, each]) => each !== undefined);
  return fields.map(([tag, each]) => `<${tag}>${xml(each)}</${tag}>`).join("");
}
