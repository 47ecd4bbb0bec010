/*
 * A StatefulSet makes a pod below its partition from `status.currentRevision`, and any other from its template. So for as
 * long as stable is current, the partition alone says which pods are new. Kubernetes makes the template's revision current
 * once every pod has it and is ready, which is true of no pods too. From then on only stable's template leads back.
 */

import { badField } from "../../../contract/problems.ts";
import { isFailing, isReady } from "../../kubernetes/diagnosis.ts";
import { isDeleting, nameOf, type Pod, type PodTemplate } from "../../kubernetes/objects.ts";
import { podCount } from "../../kubernetes/workloads.ts";
import type { WaitReason } from "../../model/decision.ts";
import {
  admit,
  type Limits,
  nextInLine,
  revisionWait,
  unavailableWait,
  unreadyFirst,
} from "../in-place/disruptions.ts";
import { HOLD_PARTITION, ON_DELETE } from "../in-place/strategy.ts";
import {
  type Goal,
  type InPlaceTarget,
  isHeldOnStable,
  living,
  type Move,
  runs,
  type UpdateStrategy,
  type Workload,
} from "../in-place/workload.ts";

export interface StatefulSet extends InPlaceTarget {
  readonly spec: InPlaceTarget["spec"] & {
    readonly replicas?: number;
    readonly serviceName?: string;
    readonly podManagementPolicy?: string;
    readonly ordinals?: { readonly start?: number };
  };
  readonly status?: {
    readonly observedGeneration?: number;
    readonly replicas?: number;
    readonly updatedReplicas?: number;
    readonly availableReplicas?: number;
    readonly currentRevision?: string;
    readonly updateRevision?: string;
  };
}

type Stateful = Workload<StatefulSet>;

export function sizeOf({ spec }: StatefulSet): number {
  return spec.replicas ?? 1;
}

export function isOrdered({ spec }: StatefulSet): boolean {
  return spec.podManagementPolicy !== "Parallel";
}

export function currentRevision({ status }: StatefulSet): string | undefined {
  return status?.currentRevision;
}

function isStableCurrent(workload: Stateful): boolean {
  return isHeldOnStable({ heldRevision: currentRevision }, workload);
}

export function partitionAt(owners: UpdateStrategy, partition: number): UpdateStrategy {
  return { type: "RollingUpdate", rollingUpdate: { ...owners.rollingUpdate, partition } };
}

export function holdsEveryPod(target: StatefulSet, { type, rollingUpdate }: UpdateStrategy): boolean {
  return type === ON_DELETE || (rollingUpdate?.partition ?? 0) >= Math.max(1, sizeOf(target));
}

export function holding(workload: Stateful): UpdateStrategy {
  return isStableCurrent(workload) ? partitionAt(workload.strategy, HOLD_PARTITION) : { type: ON_DELETE };
}

/** A partition counts from `ordinals.start`. A pod outside 0 to `replicas` is one that is being scaled away. */
function indexOf({ target }: Stateful, { metadata }: Pod): number {
  return Number(metadata.name.split("-").at(-1)) - (target.spec.ordinals?.start ?? 0);
}

/** The highest ordinal first, as Kubernetes replaces them. */
function membersOf(workload: Stateful): Pod[] {
  const index = (pod: Pod): number => indexOf(workload, pod);
  return workload.pods
    .filter((pod) => index(pod) >= 0 && index(pod) < sizeOf(workload.target))
    .sort((a, b) => index(b) - index(a));
}

/** A pod that is being scaled away goes by itself, unless it is unready. */
function stragglersOf(workload: Stateful): Pod[] {
  const members = membersOf(workload);
  return living(workload.pods).filter((pod) => !members.includes(pod) && !isReady(pod));
}

/** Under OrderedReady two such pods wait for each other, and all else waits for them. One may only be new from a scale-up. */
function deadlockedOf(workload: Stateful): Pod[] {
  const stragglers = stragglersOf(workload);
  return isOrdered(workload.target) && stragglers.length > 1 ? stragglers : [];
}

/**
 * Members of a cluster may all turn unready, or crash, over one that is down. So a stable pod goes out of turn only if
 * its own containers fail, and no pod of another version may be the cause.
 */
function limitsOf(workload: Stateful, most?: number): Limits {
  const size = sizeOf(workload.target);
  const isBlameless = (pod: Pod): boolean => runs(workload.stable, pod) || isReady(pod);
  return {
    members: membersOf(workload),
    size,
    most,
    maxUnavailable: Math.max(1, podCount(workload.strategy.rollingUpdate?.maxUnavailable ?? 1, size, Math.floor)),
    isExpendable: (pod) => !runs(workload.stable, pod) || (isFailing(pod) && workload.pods.every(isBlameless)),
  };
}

/** A partition can keep only the highest ordinals on the new version. */
export function checkOrder(workload: Stateful, ahead: readonly Pod[]): void {
  const members = living(membersOf(workload));
  const stray = members.slice(ahead.length).find((pod) => ahead.includes(pod));
  if (!stray) return;
  const cause = `pod ${stray.metadata.name} runs the new version while a higher ordinal does not, and would be taken back to stable`;
  throw badField("spec.target.name", `${cause}; replace the pods above it first`);
}

/** Lowers the partition past each pod that may go, and Kubernetes replaces it. */
export function advance(workload: Stateful, { next, pods: wanted, most }: Goal): Move {
  const { target, stable, strategy } = workload;
  const size = sizeOf(target);
  const lowest = wanted === "all" ? 0 : Math.max(0, size - wanted);
  if (wanted !== "all" && (size === 0 || (lowest > 0 && !isStableCurrent(workload))))
    return retreat(workload, stable.template);

  const members = living(membersOf(workload));
  const index = (pod: Pod): number => indexOf(workload, pod);
  // After a scale-up the new version's pods are no longer the highest. A stuck rollout may have left a third version.
  const misplaced = members.filter(
    (pod) => !runs(stable, pod) && (index(pod) < lowest || !(runs(next, pod) || isReady(pod))),
  );
  const old = members.filter((pod) => index(pod) >= lowest && !runs(next, pod));
  const clearing = admit(workload, limitsOf(workload), unreadyFirst(misplaced));
  const mayReplace = misplaced.length === 0 && next.hashes.length > 0;
  const replacing = admit(workload, limitsOf(workload, most), mayReplace ? old : []);
  const staying = old[replacing.pods.length];
  const partition = staying ? index(staying) + 1 : lowest;
  const holds = partition >= size && wanted !== "all";
  const stopping = workload.pods.filter(
    (pod) => isDeleting(pod) && index(pod) >= lowest && index(pod) < size && !runs(next, pod),
  );
  return {
    template: next.template,
    updateStrategy: partitionAt(strategy, holds ? HOLD_PARTITION : partition),
    // Under OrderedReady, Kubernetes replaces no pod while any is unready, not even that one.
    removals: [
      ...clearing.pods,
      ...replacing.pods.filter((pod) => !isReady(pod)),
      ...(wanted === "all" || replacing.pods.length > 0 ? deadlockedOf(workload) : []),
    ],
    wait:
      clearing.obstacle ??
      replacing.obstacle ??
      nextInLine([...misplaced, ...old]) ??
      (stopping.length > 0 ? unavailableWait(workload, stopping) : undefined) ??
      (next.hashes.length === 0 ? revisionWait(target) : undefined) ??
      (wanted === "all" && !next.hashes.includes(currentRevision(target) ?? "") ? currentWait(workload) : undefined),
  };
}

function currentWait(workload: Stateful): WaitReason {
  const members = membersOf(workload);
  const ready = living(members).filter(isReady).length >= sizeOf(workload.target);
  const why = `Waiting for ${nameOf(workload.target)} to make the revision of its pods current.`;
  return ready ? { why, on: "target" } : unavailableWait(workload, members);
}

export function retreat(workload: Stateful, template: PodTemplate): Move {
  const { pods, stable, strategy } = workload;
  const members = membersOf(workload);
  const others = pods.filter((pod) => !runs(stable, pod));
  const candidates = unreadyFirst(
    [...living(members), ...stragglersOf(workload)].filter((pod) => others.includes(pod)),
  );
  const { pods: removals, obstacle } = admit(workload, limitsOf(workload), candidates);
  const leaving =
    others.length > 0
      ? { why: `Waiting for pod ${others[0]?.metadata.name} to stop.`, on: "pods" as const }
      : undefined;
  const move = { removals, returning: true, wait: obstacle ?? nextInLine(candidates) ?? leaving };
  // With no replicas, Kubernetes makes any template current at once.
  const canKeep = isStableCurrent(workload) && sizeOf(workload.target) > 0;
  if (canKeep) return { ...move, template, updateStrategy: holding(workload) };
  if (isStableCurrent(workload) || living(others).length > 0)
    return { ...move, template: stable.template, updateStrategy: holding(workload) };
  // Under OnDelete no revision ever becomes current. With no pod left to replace, a rolling update does only that.
  return {
    ...move,
    removals: deadlockedOf(workload),
    template: stable.template,
    updateStrategy: partitionAt(strategy, 0),
    wait: leaving ?? currentWait(workload),
  };
}
