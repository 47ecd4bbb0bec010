// Baton never writes a HorizontalPodAutoscaler or the target's size, but a canary misleads the one about the other.

import type { Claim } from "../../contract/release-status.ts";
import { type AutoscalerMetric, type HorizontalPodAutoscaler, quantity } from "../kubernetes/neighbours.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { replicasForAllTraffic } from "../model/capacity.ts";
import type { Observed } from "../model/observed.ts";
import type { Release } from "../model/release.ts";
import type { Exposure } from "../model/steps.ts";
import { sidesOf } from "../targets/index.ts";

/** Whether the metric falls as pods are added. Memory does not, nor does a value that is not divided among the pods. */
function followsLoad({ resource, containerResource, pods, object, external }: AutoscalerMetric): boolean {
  const used = resource ?? containerResource;
  return used ? used.name === "cpu" : pods !== undefined || (object ?? external)?.target?.averageValue !== undefined;
}

/** What a claim records of the target's autoscaler, if it has one. */
export function autoscalerOf(
  { kind, metadata }: KubeObject,
  replicas: number,
  all: readonly HorizontalPodAutoscaler[],
): Claim["autoscaler"] {
  const found = all.find(({ spec: { scaleTargetRef: ref } }) => ref.kind === kind && ref.name === metadata.name);
  if (!found || replicas === 0) return undefined;
  return {
    name: found.metadata.name,
    replicas,
    countsCanary: !(found.spec.metrics ?? []).every(followsLoad) || undefined,
  };
}

/** How many pods the autoscaler would ask for on its metrics of load alone. `pods` are those of both versions. */
function replicasForLoad({ spec, status }: HorizontalPodAutoscaler, pods: number): number {
  const wishes = (spec.metrics ?? []).map((metric, index) => {
    const source = (each?: AutoscalerMetric) =>
      each?.resource ?? each?.containerResource ?? each?.pods ?? each?.object ?? each?.external;
    const { target } = source(metric) ?? {};
    const { current } = source(status?.currentMetrics?.[index]) ?? {};
    if (!followsLoad(metric) || !target || !current) return 0;
    const ratio = target.averageUtilization
      ? (current.averageUtilization ?? 0) / target.averageUtilization
      : quantity(current.averageValue) / quantity(target.averageValue);
    return Math.ceil(ratio * (metric.object || metric.external ? (status?.currentReplicas ?? 0) : pods));
  });
  return Math.max(spec.minReplicas ?? 1, ...wishes);
}

/** The size of which a step's weight is a share: stable's, less any change that the canary itself has caused. */
export function fullSize(release: Release, observed: Observed, { weight }: Exposure): number {
  const { stable, canary, total } = sidesOf(release, observed);
  if (total !== undefined) return total;
  const { desired = 0, ready = 0 } = stable ?? {};
  const { autoscaler, backends } = release.status.claim ?? {};
  if (!autoscaler) return desired;
  // Where a weight is a pod count, a larger canary would get more than its weight.
  if (desired <= autoscaler.replicas)
    return backends || weight === 100 ? replicasForAllTraffic(release, desired) : desired;
  if (!observed.autoscaler) return desired;
  const forLoad = replicasForLoad(observed.autoscaler, ready + (canary?.ready ?? 0));
  return Math.min(desired, Math.max(autoscaler.replicas, forLoad));
}
