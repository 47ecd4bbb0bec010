// Where requests would go, worked out from routes, selectors and pods, with none of Baton's own code.
import { weightsOf } from "../../fixtures/routes.ts";
import { isReady, type Service } from "../../model/kinds.ts";
import { hasLabels } from "../../model/selectors.ts";
import type { KubeObject, Pod } from "../../sandbox/objects.ts";
import type { Change } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { hasHttpPort, NAME, PREVIEW, versionOf } from "../scenarios/manifests.ts";

export const CANARY_SERVICE = `${NAME}-canary`;
export const PRIMARY_SERVICE = `${NAME}-primary`;

/** The share of requests that find no ready pod. */
export const NOWHERE = "nowhere";

const EPSILON = 1e-6;

export interface Routing {
  /** How the app's own share of the route is divided among its Services. */
  readonly weights: ReadonlyMap<string, number>;
  /** Whether a header match or a mirror feeds the canary, whatever the weights. */
  readonly side: boolean;
}

/** Stored objects never change, so each is read once. */
const ROUTINGS = new WeakMap<KubeObject, Routing>();

export function routingOf(route: KubeObject | undefined): Routing {
  const routing = (route && ROUTINGS.get(route)) ?? readRouting(route);
  if (route) ROUTINGS.set(route, routing);
  return routing;
}

function readRouting(route: KubeObject | undefined): Routing {
  const rules = (route ? weightsOf(route) : []).map((line) => backendsIn(line, route?.kind === "VirtualService"));
  const stables = rules.filter((rule) => rule.has(NAME) || rule.has(PRIMARY_SERVICE));
  // The rule for stable's cookie has stable alone.
  const main = stables.findLast((rule) => rule.has(CANARY_SERVICE)) ?? stables.at(-1) ?? new Map<string, number>();
  const total = [...main.values()].reduce((sum, weight) => sum + weight, 0);
  const matched = rules.some((rule) => rule.size === 1 && rule.has(CANARY_SERVICE));
  return {
    weights: new Map([...main].map(([name, weight]) => [name, weight / total])),
    side: matched || /irror/.test(JSON.stringify(route?.spec ?? {})),
  };
}

function backendsIn(line: string, unweightedIsIdle: boolean): Map<string, number> {
  const words = line.split(" ").map((word) => word.split("="));
  const unweighted = unweightedIsIdle && words.length > 1 ? 0 : 1;
  const ours = words.filter(([name]) => name?.startsWith(NAME));
  return new Map(ours.map(([name = "", weight]) => [name, Number(weight ?? unweighted)]));
}

export function canaryWeight(route: KubeObject | undefined): number {
  return routingOf(route).weights.get(CANARY_SERVICE) ?? 0;
}

export function feedsCanary(route: KubeObject | undefined): boolean {
  const { weights, side } = routingOf(route);
  return side || (weights.get(CANARY_SERVICE) ?? 0) > 0;
}

export function readyPods(app: App, service: Service | undefined): Pod[] {
  const selector = service?.spec.selector;
  if (!selector) return [];
  return app
    .list("Pod")
    .filter(
      (pod) =>
        !pod.metadata.deletionTimestamp &&
        hasLabels(selector, pod.metadata.labels) &&
        isReady(pod) &&
        hasHttpPort(pod.spec),
    );
}

/** For each way into the app, the share of requests that reach a version, or NOWHERE. */
function sharesOf(version: string, { app, object }: Change, state: KubeObject | undefined): Record<string, number> {
  const look = (kind: string, name: string) =>
    object.kind === kind && object.metadata.name === name ? state : app.get(kind, name);
  const inSubset = (name: string): Service | undefined => {
    const subset = look("DestinationRule", NAME)?.spec.subsets.find(
      (each) => (each.name === "all") === (name === NAME),
    );
    return (
      subset &&
      look("Service", NAME) && { spec: { selector: { ...look("Service", NAME)?.spec.selector, ...subset.labels } } }
    );
  };
  const behind = (name: string, routed = true): number => {
    const pods = readyPods(
      app,
      routed && app.shape.subsets ? inSubset(name) : (look("Service", name) as Service | undefined),
    );
    if (pods.length === 0) return Number(version === NOWHERE);
    return pods.filter((pod) => versionOf(pod) === version).length / pods.length;
  };
  const { weights, side } = routingOf(app.holdsSplit(object) ? (state ?? app.route) : app.route);
  return {
    "the route": [...weights].reduce((sum, [name, weight]) => sum + weight * behind(name), 0),
    "a header match or mirror": side ? behind(CANARY_SERVICE) : 0,
    // Clients of a Service target come through the route.
    ...(app.shape.kind !== "Service" && {
      [`Service ${NAME}`]: behind(NAME, false),
      [`Service ${PREVIEW}`]: behind(PREVIEW, false),
    }),
  };
}

/** The way in on which this write moved the version's share in this direction, in words. */
export function shareMoved(change: Change, version: string | undefined, direction: "up" | "down"): string | undefined {
  const { kind } = change.object;
  if (version === undefined || (!/^(Service|DestinationRule)$/.test(kind) && !change.app.holdsSplit(change.object)))
    return undefined;
  const before = sharesOf(version, change, change.before);
  const after = sharesOf(version, change, change.after);
  const sign = direction === "up" ? 1 : -1;
  const way = Object.keys(after).find((key) => sign * ((after[key] ?? 0) - (before[key] ?? 0)) > EPSILON);
  const percent = (share = 0): string => `${Math.round(share * 100)}%`;
  return way && `from ${percent(before[way])} to ${percent(after[way])} through ${way}`;
}

/** The part of the app's requests that reaches the target's own pods. */
export function stableShare(app: App): number {
  const own = app.replicaSetsOf(app.target).map(({ metadata }) => metadata.uid);
  const pods = readyPods(app, app.get("Service", NAME));
  const targets = pods.filter(({ metadata }) => own.includes(metadata.ownerReferences?.[0]?.uid ?? ""));
  return (1 - canaryWeight(app.route)) * (pods.length > 0 ? targets.length / pods.length : 1);
}
