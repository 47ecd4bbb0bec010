// Which pods may leave service now, by the workload's own strategy and by the disruption budgets.
import { SECOND } from "../../../contract/duration.ts";
import { diagnose, isReady } from "../../kubernetes/diagnosis.ts";
import type { PodDisruptionBudget } from "../../kubernetes/neighbours.ts";
import { isDeleting, nameOf, type Pod } from "../../kubernetes/objects.ts";
import { matchesSelector } from "../../kubernetes/selectors.ts";
import { instant } from "../../kubernetes/time.ts";
import { isObserved } from "../../kubernetes/workloads.ts";
import type { WaitReason } from "../../model/decision.ts";
import type { InPlaceTarget, Workload } from "./workload.ts";

/** Ready for `minReadySeconds`, and not on its way out. */
export function isAvailable({ target, now }: Workload, pod: Pod): boolean {
  const { minReadySeconds = 0 } = target.spec;
  const since = instant(pod.status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime);
  return isReady(pod) && !isDeleting(pod) && (minReadySeconds === 0 || since + minReadySeconds * SECOND <= now);
}

export interface Limits {
  /** The pods that count towards the workload's size. */
  readonly members: readonly Pod[];
  readonly size: number;
  readonly maxUnavailable: number;
  /** How many ready pods may go, if that is fewer still. */
  readonly most?: number;
  /** Whether a pod that is not ready may go however many others are unavailable. */
  readonly isExpendable: (pod: Pod) => boolean;
}

export interface Admitted {
  readonly pods: readonly Pod[];
  /** Why the next one may not go yet. */
  readonly obstacle?: WaitReason;
}

/** The first of the candidates, as many as may go at once. */
export function admit(workload: Workload, limits: Limits, candidates: readonly Pod[]): Admitted {
  const { members, size, maxUnavailable, most = size, isExpendable } = limits;
  const available = new Set(members.filter((pod) => isAvailable(workload, pod)));
  const pods: Pod[] = [];
  for (const pod of candidates) {
    if (isReady(pod) || !isExpendable(pod)) {
      const others = members.filter((each) => each !== pod);
      if (size - available.size + Number(available.has(pod)) > maxUnavailable)
        return { pods, obstacle: pods.length > 0 ? undefined : unavailableWait(workload, others) };
      const serving = [...pods, pod].filter(isReady);
      if (serving.length > most) return { pods };
      const budget = isReady(pod) && workload.allBudgets.find((each) => refuses(each, serving));
      if (budget) {
        const why = `${nameOf(budget)} allows no disruption now, so pod ${pod.metadata.name} is not replaced yet.`;
        return { pods, obstacle: { why } };
      }
    }
    available.delete(pod);
    pods.push(pod);
  }
  return { pods };
}

/** The budgets that count some of the workload's pods. */
export function budgetsOf({ allBudgets, pods }: Workload): PodDisruptionBudget[] {
  return allBudgets.filter((budget) => pods.some((pod) => covers(budget, pod)));
}

export function covers({ spec: { selector } }: PodDisruptionBudget, { metadata }: Pod): boolean {
  return selector !== undefined && matchesSelector(selector, metadata.labels);
}

function refuses(budget: PodDisruptionBudget, leaving: readonly Pod[]): boolean {
  const allowed = isObserved(budget) ? (budget.status?.disruptionsAllowed ?? 0) : 0;
  return leaving.filter((pod) => covers(budget, pod)).length > allowed;
}

/** Names a pod that is not available and says why, or says that one is missing. */
export function unavailableWait(workload: Workload, pods: readonly Pod[]): WaitReason {
  const down = pods.filter((pod) => !isAvailable(workload, pod));
  const cause = workload.createFailure ?? diagnose([], down);
  if (cause) return { why: `Waiting, as ${cause}`, on: "pods" };
  const [pod] = down;
  if (!pod) return { why: `Waiting for ${nameOf(workload.target)} to make a missing pod.`, on: "pods" };
  const subject = `Waiting for pod ${pod.metadata.name}`;
  if (isDeleting(pod)) return { why: `${subject} to stop.`, on: "pods" };
  // No pod changes when its time is up, but the workload's status does.
  return isReady(pod)
    ? { why: `${subject} to stay ready for minReadySeconds (${workload.target.spec.minReadySeconds}).`, on: "target" }
    : { why: `${subject} to start.`, on: "pods" };
}

/** Those that serve nothing come first, and otherwise the order stays. */
export function unreadyFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted((a, b) => Number(isReady(a)) - Number(isReady(b)));
}

export function nextInLine([pod]: readonly Pod[]): WaitReason | undefined {
  return pod && { why: `Pod ${pod.metadata.name} is next.`, on: "pods" };
}

export function revisionWait(target: InPlaceTarget): WaitReason {
  return { why: `Waiting for the new revision of ${nameOf(target)}.`, on: "target" };
}
