import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { isRouted } from "./settings.ts";
import { carriesTraffic, type Exposure } from "./steps.ts";

/** The canary count C, in 1..stable, that brings C / (stable + C) nearest to the weight. A tie takes the smaller. */
export function podsForWeight(stable: number, weight: number): number {
  if (weight === 0 || stable === 0) return 0;
  if (weight >= 50) return stable;
  const exact = (stable * weight) / (100 - weight);
  const miss = (pods: number): number => Math.abs((100 * pods) / (stable + pods) - weight);
  const below = Math.max(1, Math.floor(exact));
  const above = Math.ceil(exact);
  return miss(above) < miss(below) - 1e-9 ? above : below;
}

/** With `inPlace`, `stable` is all the pods that there are, and the canary's are some of them. */
export function canarySize(spec: ReleaseSpec, exposure: Exposure, stable: number, inPlace = false): number {
  const size = exposure.scale?.replicas ?? followingSize(exposure, stable, inPlace || isRouted(spec));
  const inUse = size > 0 || carriesTraffic(exposure) || (exposure.scale?.weight ?? 0) > 0;
  if (!inUse) return 0;
  if (stable === 0 && spec.minCanaryReplicas === undefined) return 0;
  return Math.max(size, spec.minCanaryReplicas ?? 1);
}

function followingSize({ scale, weight, mirror }: Exposure, stable: number, isShare: boolean): number {
  if (scale?.weight !== undefined) return Math.ceil((stable * scale.weight) / 100);
  if (isShare) return Math.ceil((stable * Math.min(100, weight + mirror)) / 100);
  return podsForWeight(stable, weight);
}

/** A percentage, to one decimal. */
export function percentOf(part: number, whole: number): number {
  return whole === 0 ? 0 : Math.round((1000 * part) / whole) / 10;
}
