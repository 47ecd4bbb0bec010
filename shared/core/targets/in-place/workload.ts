// A StatefulSet and a DaemonSet have no second workload for a canary: their own pods are replaced, a few at a time.
import { isReady } from "../../kubernetes/diagnosis.ts";
import type { Kind } from "../../kubernetes/kinds.ts";
import {
  CONTROLLER_HASH_LABEL,
  type ControllerRevision,
  isDeleting,
  isOwnedBy,
  type KubeObject,
  type LabelSelector,
  type Pod,
  type PodTemplate,
} from "../../kubernetes/objects.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { same } from "../../kubernetes/values.ts";
import type { WaitReason } from "../../model/decision.ts";
import type { Revisions } from "../../model/observed.ts";

export type UpdateStrategy = {
  readonly type?: string;
  readonly rollingUpdate?: { readonly partition?: number; readonly maxUnavailable?: number | string };
};

export interface InPlaceTarget extends KubeObject {
  readonly spec: {
    readonly selector: LabelSelector;
    readonly template: PodTemplate;
    readonly updateStrategy: UpdateStrategy;
    readonly minReadySeconds?: number;
  };
  readonly status?: { readonly observedGeneration?: number; readonly currentReplicas?: number };
}

/** A template, and the `controller-revision-hash` of the pods that run it. That is unknown until it has a revision. */
export interface Revision {
  readonly template: PodTemplate;
  readonly hashes: readonly string[];
}

/** All that it takes to decide which pods to replace next. */
export interface Workload<T extends InPlaceTarget = InPlaceTarget> extends Required<Pick<Revisions, "allBudgets">> {
  readonly target: T;
  readonly pods: readonly Pod[];
  readonly stable: Revision;
  /** As the target's owner wrote it. */
  readonly strategy: UpdateStrategy;
  readonly now: Instant;
  /** Why its controller cannot make a missing pod. */
  readonly createFailure?: string;
}

/** How far a rollout may go in this turn. */
export interface Goal {
  readonly next: Revision;
  /** How many pods are to run it. `all` does not keep a way back open. */
  readonly pods: number | "all";
  /** The most pods that may leave service now, if that is fewer than the workload allows. */
  readonly most?: number;
}

/** What the target's spec should be now and, once its controller has seen that, which pods should go. */
export interface Move {
  readonly template: PodTemplate;
  readonly updateStrategy: UpdateStrategy;
  readonly removals: readonly Pod[];
  /** Why the goal is not reached yet. */
  readonly wait?: WaitReason;
  /** It takes every pod back to stable. */
  readonly returning?: boolean;
}

/** What differs between the kinds whose pods are replaced in place. */
export interface Mechanism<T extends InPlaceTarget = InPlaceTarget> {
  readonly kind: Kind;
  readonly shortNames: readonly string[];
  /** The `controller-revision-hash` of a revision's pods. */
  hashOf(revision: ControllerRevision): string;
  /** How many pods the target should have. */
  size(target: T, pods: readonly Pod[]): number;
  /** Whether a missing pod is made only once those before it are ready. */
  isOrdered?(target: T): boolean;
  /** Whether its status says that every pod has its template. */
  isRolledOut(target: T): boolean;
  /** The revision that a recreated pod gets while the target is held, if that is not simply its template. */
  heldRevision?(target: T): string | undefined;
  /** Whether this strategy leaves every pod as it is when the template changes. */
  holds(target: T, strategy: UpdateStrategy): boolean;
  /** The strategy by which Baton keeps a template that has not passed from rolling out. */
  holding(workload: Workload<T>): UpdateStrategy;
  advance(workload: Workload<T>, goal: Goal): Move;
  /** Takes every pod back to stable. `template` is what the target may keep meanwhile, if it can be held. */
  retreat(workload: Workload<T>, template: PodTemplate): Move;
  /** Throws BadInput for a Release with steps that this target cannot take. */
  check?(workload: Workload<T>, next: PodTemplate, hasSteps: boolean): void;
  /** Where a step would take pods back to stable: throws BadInput unless these, which have the new version, can keep it. */
  checkAhead?(workload: Workload<T>, ahead: readonly Pod[]): void;
  /** Why a route cannot split this Service's traffic by revision. */
  splitProblem(target: T, service: string): string | undefined;
}

export function hashOfPod({ metadata }: Pod): string | undefined {
  return metadata.labels?.[CONTROLLER_HASH_LABEL];
}

export function runs({ hashes }: Revision, pod: Pod): boolean {
  return hashes.includes(hashOfPod(pod) ?? "");
}

export function ownPods(target: KubeObject, { pods = [] }: Revisions): Pod[] {
  return pods.filter((pod) => isOwnedBy(pod, target));
}

export function living(pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => !isDeleting(pod));
}

/** Newest first. */
export function ownRevisions(target: KubeObject, { controllerRevisions = [] }: Revisions): ControllerRevision[] {
  return controllerRevisions.filter((each) => isOwnedBy(each, target)).sort((a, b) => b.revision - a.revision);
}

export function templateOf({ data }: ControllerRevision): PodTemplate {
  const { $patch: _, ...template } = data.spec.template;
  return template;
}

/** A template may have several revisions, as when an upgrade of Kubernetes has given it new defaults. */
export function revisionOf(
  mechanism: Mechanism,
  target: InPlaceTarget,
  found: Revisions,
  template: PodTemplate,
  known?: string,
): Revision {
  const matching = ownRevisions(target, found).filter((each) => same(templateOf(each), template));
  return { template, hashes: [...(known ? [known] : []), ...matching.map(mechanism.hashOf)] };
}

/** Whether the owner's partition would give a recreated pod the current revision, while that is not yet stable's. */
export function revivesRejected(mechanism: Pick<Mechanism, "heldRevision">, workload: Workload): boolean {
  const { type, rollingUpdate } = workload.strategy;
  // With no `rollingUpdate`, a StatefulSet takes its last count of current pods for the partition.
  const partition = rollingUpdate ? rollingUpdate.partition : workload.target.status?.currentReplicas;
  return type === "RollingUpdate" && (partition ?? 0) > 0 && !isHeldOnStable(mechanism, workload);
}

/** Whether a pod is not ready, though it has had `deadline` to get so. */
export function isOverdue(pod: Pod, now: Instant, deadline: number): boolean {
  return !isReady(pod) && now >= instant(pod.metadata.creationTimestamp) + deadline;
}

/** Whether a missing pod is to be expected. Under OrderedReady none comes after one that does not get ready. */
export function expectsPod(mechanism: Mechanism, { target, pods, now }: Workload, deadline: number): boolean {
  const present = living(pods);
  const blocked = mechanism.isOrdered?.(target) && present.some((pod) => isOverdue(pod, now, deadline));
  return present.length < mechanism.size(target, present) && !blocked;
}

/** Whether a pod is expected, or is not ready and has not yet had `deadline` to get so. */
export function isStarting(mechanism: Mechanism, workload: Workload, deadline: number): boolean {
  const starts = (pod: Pod): boolean => !isReady(pod) && !isOverdue(pod, workload.now, deadline);
  return expectsPod(mechanism, workload, deadline) || living(workload.pods).some(starts);
}

/** Whether a pod that is recreated while the target is held comes back on stable, whatever the template is. */
export function isHeldOnStable(mechanism: Pick<Mechanism, "heldRevision">, { target, stable }: Workload): boolean {
  return stable.hashes.includes(mechanism.heldRevision?.(target) ?? "");
}

/** The weight that takes this many of the pods, and no more. */
export function weightOfPods(pods: number, size: number): number {
  return Math.floor((100 * pods) / Math.max(pods, size));
}
