// The parts that Baton reads of the objects that count, size or limit a workload's pods.

import type { KubeObject, LabelSelector, Labels } from "./objects.ts";

export interface PodDisruptionBudget extends KubeObject {
  readonly spec: { readonly selector?: LabelSelector; readonly minAvailable?: number | string };
  readonly status?: { readonly observedGeneration?: number; readonly disruptionsAllowed?: number };
}

/** A metric's target, or its current value. */
export interface MetricValue {
  readonly value?: string;
  readonly averageValue?: string;
  readonly averageUtilization?: number;
}

/** In the spec a source has a `target`, and at the same index of the status a `current`. */
export type AutoscalerMetric = Readonly<
  Partial<
    Record<
      "resource" | "containerResource" | "pods" | "object" | "external",
      { readonly name?: string; readonly target?: MetricValue; readonly current?: MetricValue }
    >
  >
>;

export interface HorizontalPodAutoscaler extends KubeObject {
  readonly spec: {
    readonly scaleTargetRef: { readonly kind: string; readonly name: string };
    readonly minReplicas?: number;
    readonly metrics?: readonly AutoscalerMetric[];
  };
  readonly status?: { readonly currentReplicas?: number; readonly currentMetrics?: readonly AutoscalerMetric[] | null };
}

export interface ResourceQuota extends KubeObject {
  readonly spec: { readonly scopes?: readonly string[]; readonly scopeSelector?: object };
  readonly status?: { readonly hard?: Labels; readonly used?: Labels };
}

export interface PersistentVolumeClaim extends KubeObject {
  readonly spec: { readonly accessModes?: readonly string[] };
}

const SUFFIXES = "num kMGTPE";

/** A resource quantity, such as 250m, 1Gi or 1e3, as a number. */
export function quantity(text: string | undefined): number {
  const [, digits, suffix = " ", binary] = /^(.*?)(?:([numkKMGTPE])(i?))?$/.exec(text ?? "0") ?? [];
  return Number(digits) * (binary ? 1024 : 1000) ** (SUFFIXES.indexOf(suffix.replace("K", "k")) - 3);
}
