import { millis } from "../../contract/duration.ts";
import type { FieldPath } from "../../contract/problems.ts";
import type { ReleaseSpec, RouterName } from "../../contract/release-spec.ts";

export function progressDeadline(spec: Pick<ReleaseSpec, "progressDeadline">): number {
  return millis(spec.progressDeadline ?? "10m");
}

export function drainTime(spec: Pick<ReleaseSpec, "drain">): number {
  return millis(spec.drain ?? "30s");
}

export function maxGap(spec: Pick<ReleaseSpec, "maxGap">): number {
  return millis(spec.maxGap ?? "10m");
}

/** How many of `desired` pods must be ready. */
export function podsNeeded(spec: ReleaseSpec, desired: number): number {
  const tolerated = Math.floor((desired * (spec.readinessTolerance ?? 10)) / 100);
  return Math.max(Math.min(1, desired), desired - tolerated);
}

export interface RouteRef {
  readonly router: RouterName;
  readonly namespace: string;
  readonly name: string;
  readonly destinationRule?: string;
  /** Where the spec names it. */
  readonly path: FieldPath;
}

type Routing = Pick<ReleaseSpec, "router" | "routers">;

export function isRouted({ router, routers }: Routing): boolean {
  return (router ?? routers) !== undefined;
}

export function routeRefs({ router, routers }: Routing, namespace: string): RouteRef[] {
  return (routers ?? [router ?? {}]).flatMap((entry, index) => {
    const [name, route] = Object.entries(entry).find(([, value]) => value) ?? [];
    const path = ["spec", ...(routers ? ["routers", index] : ["router"]), name ?? ""];
    return route ? { router: name as RouterName, namespace, ...route, path } : [];
  });
}

/** The object whose subsets the Release splits between, if it does not split between Services. */
export function subsetRuleName(spec: Routing): string | undefined {
  return routeRefs(spec, "")[0]?.destinationRule;
}
