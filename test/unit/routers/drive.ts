import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import { type Backends, NO_SPLIT, type Routed, type Router, type Split } from "../../../shared/core/model/router.ts";

export const WEB: Backends = { namespace: "shop", stable: "web", canary: "web-canary" };
export const API: Backends = { namespace: "shop", stable: "api", canary: "api-canary" };

export const BY_HEADER = { header: { name: "X-Canary", value: "yes" } };
export const BY_COOKIE = { cookie: { name: "track", value: "v1.2" } };

export interface Driver {
  /** With the copy that carries the split, for a router that has one. */
  set(current: KubeObject | Routed, split: Partial<Split>): Routed & { copy?: KubeObject };
  restore(current: KubeObject | Routed): Routed;
  check(route: KubeObject, split?: Partial<Split>, neighbours?: object[]): string | undefined;
  share(current: KubeObject | Routed): number | undefined;
}

/** A router bound to one pair of Services. Its inputs are frozen, so that any test fails if it mutates one. */
export function drive(router: Router, backends: Backends = WEB): Driver {
  const routed = (current: KubeObject | Routed): Routed =>
    frozen("route" in current ? current : { route: current, memo: {} });
  return {
    set(current, part) {
      const split = { ...NO_SPLIT, ...part };
      const next = router.set(routed(current), backends, split);
      const copy = router.copy?.of(next.route, backends, split, routed(current).copy);
      return { ...next, ...(copy && { copy }) };
    },
    restore: (current) => router.set(routed(current), backends, undefined),
    check: (route, split, neighbours) => router.check(frozen(route), backends, { ...NO_SPLIT, ...split }, neighbours),
    share: (current) => router.share(routed(current).route, backends, routed(current).copy),
  };
}

function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

export const STICKY = { cookie: "side", token: "t1", maxAgeSeconds: 3600 };
