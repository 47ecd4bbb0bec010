import type { Preset } from "../../contract/analysis.ts";
import type { RouterName } from "../../contract/release-spec.ts";
import type { RequestMatch } from "../../contract/strategy.ts";
import type { Kind } from "../kubernetes/kinds.ts";
import { serviceCopyName } from "../kubernetes/names.ts";
import type { KubeObject, Labels } from "../kubernetes/objects.ts";
import type { RouteRef } from "./settings.ts";

/** The two Services that a route splits between. The route itself may be in another namespace. */
export interface Backends {
  readonly namespace: string;
  readonly stable: string;
  readonly canary: string;
  /** A Service whose place `stable` takes for good: `set` renames backends that point at it. */
  readonly replaces?: string;
  /** The split is between these subsets of `stable` and their canary twins, and not between the two Services. */
  readonly subsets?: string[];
  /** For the object that defines the subsets: the `pod-template-hash` that each side selects, if it selects one. */
  readonly revisions?: { readonly stable?: string; readonly canary?: string };
}

/** A Release has a say in a route of another namespace only over the requests that go to its own Service. */
export function isForeign(route: KubeObject, { namespace }: Backends): boolean {
  return route.metadata.namespace !== namespace;
}

/** What the canary gets. */
export interface Split {
  /** Percent of the traffic that would have gone to `stable`. */
  readonly weight: number;
  /** Requests that go to the canary whatever the weight. */
  readonly matches: readonly RequestMatch[];
  /** Percent of requests that are copied to the canary. */
  readonly mirror: number;
  readonly sticky?: Sticky;
  /** Traffic is leaving the canary, so nobody may stay on it by a cookie, the route's own included. */
  readonly withdrawn?: boolean;
}

export interface Sticky {
  readonly cookie: string;
  /** Differs for each attempt of each Release, so that an earlier one's cookie leads nowhere. */
  readonly token: string;
  readonly maxAgeSeconds: number;
}

export const NO_SPLIT: Split = { weight: 0, matches: [], mirror: 0 };

export function feedsCanary({ weight, matches, mirror }: Split): boolean {
  return weight > 0 || matches.length > 0 || mirror > 0;
}

/** Values of the user's that a split overwrote. It is stored on the route, in the write that overwrites them. */
export type Memo = Readonly<Record<string, number | string | null>>;

export interface Routed {
  readonly route: KubeObject;
  readonly memo: Memo;
}

/** A kind of route. Everything here is pure; whether a write took effect is the adapter's `verify`. */
export interface Router {
  readonly name: RouterName;
  readonly kind: Kind;
  /** Query variables that it adds, by their names for the whole Release and for each side. */
  readonly variables?: { readonly common: readonly string[]; readonly perSide: readonly string[] };
  /** The presets that may see this route's requests, the likeliest first. */
  metricSources?(route: KubeObject): Preset["source"][];
  /** Whether the route's effect shows only outside the cluster, so that there is no use in watching it. */
  isVerifiedOutside?(route: KubeObject): boolean;
  /** Why pods that were started as this route's canary cannot become the target's. */
  handOverProblem?(route: KubeObject): string | undefined;
  /**
   * Why this route cannot carry the split, with the fix. Asked before anything changes. `neighbours` are the
   * namespace's Services and what the driver has read beside the route.
   */
  check(route: KubeObject, backends: Backends, split: Split, neighbours?: readonly KubeObject[]): string | undefined;
  /** What may fail requests during a release as it does during any rolling update. */
  warning?(route: KubeObject, neighbours: readonly KubeObject[]): string | undefined;
  /**
   * The route with the split in force, from whatever state it is in. Without a split it is the user's route again,
   * with no mention of the canary. Setting what is already set returns an equal route and memo.
   */
  set(current: Routed, backends: Backends, split: Split | undefined): Routed;
  /** The canary's percentage as the route is written, or undefined if nothing in it points at `stable`. */
  share(route: KubeObject, backends: Backends, copy?: KubeObject): number | undefined;
  /** Whether the route leads to `stable`, where `share` misses a way that cannot be split. */
  reaches?(route: KubeObject, backends: Backends): boolean;
  /** For a route that cannot hold a split itself. */
  readonly copy?: RouteCopy;
  /** For a route that can split by subset: the router of the object that defines them. */
  readonly subsets?: Router;
  /** On that router: the subsets, or undefined if the object is about another Service. */
  subsetsOf?(object: KubeObject, backends: Backends): readonly Subset[] | undefined;
}

/** A second object of the route's kind, which Baton owns and which carries the split. */
export interface RouteCopy {
  name(route: string, backends: Backends): string;
  /** The copy with the split, keeping what others have added to `existing`. Undefined if there is nothing to copy. */
  of(route: KubeObject, backends: Backends, split: Split, existing?: KubeObject): KubeObject | undefined;
}

export interface Subset {
  readonly name: string;
  readonly labels?: Labels;
}

/** A route with the router that understands it. */
export interface Route {
  readonly object: KubeObject;
  readonly router: Router;
  readonly copy?: KubeObject;
  /** What else decides how it is served. Read only before a claim. */
  readonly neighbours?: readonly KubeObject[];
  /** Why it is not ready for what the stage is about to do. Known only where the stage reads that. */
  readonly pending?: string;
}

export function routeAt<R extends Route>(routes: readonly R[], ref: RouteRef): R | undefined {
  return routes.find(
    ({ router, object: { metadata } }) =>
      router.name === ref.router && metadata.namespace === ref.namespace && metadata.name === ref.name,
  );
}

/** Whether some rule of one of the routes sends traffic to this Service. */
export function pointsAt(routes: readonly Route[], backends: Backends, service: string): boolean {
  return routes.some(({ router, object }) => router.share(object, { ...backends, stable: service }) !== undefined);
}

export function reaches({ router, object }: Route, backends: Backends): boolean {
  return router.reaches?.(object, backends) ?? router.share(object, backends) !== undefined;
}

/** The two Services of a workload's Release. */
export function backendsOfService(namespace: string, stable: string): Backends {
  return { namespace, stable, canary: serviceCopyName(stable, "canary") };
}

/** The objects beside a route that define subsets of the stable Service. */
export function subsetRulesOf({ router: { subsets: router }, neighbours = [] }: Route, backends: Backends): Route[] {
  if (!router) return [];
  return neighbours
    .filter((object) => object.kind === router.kind.kind && object.metadata.namespace === backends.namespace)
    .filter((object) => router.subsetsOf?.(object, backends))
    .map((object) => ({ object, router }));
}
