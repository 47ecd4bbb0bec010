import type { RequestMatch } from "../../contract/strategy.ts";
import type { Kind } from "../kubernetes/kinds.ts";
import type { KubeObject } from "../kubernetes/objects.ts";

/** The two Services that a route splits between. The route itself may be in another namespace. */
export interface Backends {
  readonly namespace: string;
  readonly stable: string;
  readonly canary: string;
  /** A Service whose place `stable` takes for good: `set` renames backends that point at it. */
  readonly replaces?: string;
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
}

export const NO_SPLIT: Split = { weight: 0, matches: [], mirror: 0 };

/** Values of the user's that a split overwrote. It is stored on the route, in the write that overwrites them. */
export type Memo = Readonly<Record<string, number | string | null>>;

export interface Routed {
  readonly route: KubeObject;
  readonly memo: Memo;
}

/** A kind of route. Everything here is pure; whether a write took effect is the adapter's `verify`. */
export interface Router {
  readonly kind: Kind;
  /** Query variables that it adds, by their names for the whole Release and for each side. */
  readonly variables?: { readonly common: readonly string[]; readonly perSide: readonly string[] };
  /** Whether its effect shows only outside the cluster, so that there is no use in watching the route. */
  readonly verifiedOutside?: boolean;
  /** Why pods that were started as this router's canary cannot become the target's. */
  readonly handOverProblem?: string;
  /** Why this route cannot carry the split, with the fix. Asked before anything changes. */
  check(route: KubeObject, backends: Backends, split: Split): string | undefined;
  /** Why a split would lose settings that the route takes from one of these Services, with the fix. */
  checkServices?(route: KubeObject, backends: Backends, services: readonly KubeObject[]): string | undefined;
  /**
   * The route with the split in force, from whatever state it is in. Without a split it is the user's route again,
   * with no mention of the canary. Setting what is already set returns an equal route and memo.
   */
  set(current: Routed, backends: Backends, split: Split | undefined): Routed;
  /** The canary's percentage as the route is written, or undefined if nothing in it points at `stable`. */
  share(route: KubeObject, backends: Backends): number | undefined;
}

/** A route with the router that understands it. */
export interface Route {
  readonly object: KubeObject;
  readonly router: Router;
}

/** Whether some rule of the route sends traffic to this Service. */
export function pointsAt(route: Route | undefined, backends: Backends, service: string): boolean {
  return route?.router.share(route.object, { ...backends, stable: service }) !== undefined;
}
