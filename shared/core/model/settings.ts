import { millis } from "../../contract/duration.ts";
import type { ReleaseSpec, RouterName } from "../../contract/release-spec.ts";

export function progressDeadline(spec: ReleaseSpec): number {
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
}

export function routeRef(spec: ReleaseSpec, namespace: string): RouteRef | undefined {
  const [router, route] = Object.entries(spec.router ?? {}).find(([, value]) => value) ?? [];
  return route && { router: router as RouterName, namespace, ...route };
}
