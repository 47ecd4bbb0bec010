import type { HorizontalPodAutoscaler, PodDisruptionBudget } from "../kubernetes/neighbours.ts";
import type {
  ControllerRevision,
  EndpointSlice,
  Job,
  KubeObject,
  Pod,
  ReplicaSet,
  Service,
} from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import type { StoredRelease } from "./release.ts";
import type { Route } from "./router.ts";

/** Where a target's versions show. Its driver says which of these to read. */
export interface Revisions {
  readonly replicaSets: readonly ReplicaSet[];
  readonly controllerRevisions?: readonly ControllerRevision[];
  /** All that the target's selector finds. */
  readonly pods?: readonly Pod[];
  /** Every budget of the namespace, where Baton takes pods out of service. */
  readonly allBudgets?: readonly PodDisruptionBudget[];
}

/** What one hop saw of the objects that the claim names. Whatever is missing is gone, or was not asked for. */
export interface Observed extends Revisions {
  /** When it was seen, which tells whether a ready pod is available. */
  readonly at?: Instant;
  /** A target that was deleted and made again is another object, and counts as gone. */
  readonly target?: Target;
  readonly canary?: KubeObject;
  readonly canaryPods?: readonly Pod[];
  /** Why the target's controller cannot make a pod that is missing. */
  readonly createFailure?: string;
  readonly services: readonly Service[];
  /** Every Service of the namespace but Baton's canaries. */
  readonly allServices?: readonly Service[];
  readonly budgets?: readonly PodDisruptionBudget[];
  /** The Release's own, if it has a metric that is a Job. */
  readonly jobs?: readonly Job[];
  readonly autoscaler?: HorizontalPodAutoscaler;
  readonly endpoints: readonly EndpointSlice[];
  readonly routes: readonly Route[];
  /** Baton's copies of routes, also of those that have gone. */
  readonly routeCopies?: readonly KubeObject[];
  readonly subsetRule?: Route;
  /** Why one of the routes could not be read. Only an abort goes on without it. */
  readonly routeError?: string;
  /** The target's Releases, once this one has succeeded. */
  readonly releases?: readonly StoredRelease[];
  readonly namespaceTerminating?: boolean;
}

export const NOTHING_OBSERVED: Observed = { replicaSets: [], services: [], endpoints: [], routes: [] };

/** The object that a Release changes. Only its driver knows more of it. */
export type Target = KubeObject & { readonly spec: object };

/** One version's pods. */
export interface Side {
  readonly revision?: string;
  readonly desired: number;
  /** Pods that exist and are not terminating. */
  readonly current: number;
  readonly ready: number;
  readonly available: number;
  /** Whether the workload itself is being deleted. */
  readonly deleting: boolean;
  /** Only where the stage reads them. */
  readonly pods?: readonly Pod[];
}

/** A side is missing where its workload is, and both are for a target that has no pods. */
export interface Sides {
  readonly stable?: Side;
  readonly canary?: Side;
  /** The pods of both, where the canary's are taken from stable's. */
  readonly total?: number;
}

/** A pod template, or a Service's spec. */
export type Version = object;

/** A target as it is now. Both are undefined if it does not exist. */
export interface LiveTarget {
  readonly target?: Target;
  /** What gets the traffic, which is not what the target holds while an edit is held. */
  readonly serving?: Version;
}
