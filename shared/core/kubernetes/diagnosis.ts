import { clip } from "../../contract/problems.ts";
import { type ContainerStatus, isDeleting, type Pod, type ReplicaSet } from "./objects.ts";

/** Steps on the way to running, which explain nothing. */
const STARTING = ["ContainerCreating", "PodInitializing"];

/** Why pods are missing or unready, in the cluster's own words. */
export function diagnose(replicaSets: readonly ReplicaSet[], pods: readonly Pod[]): string | undefined {
  return startFailure(replicaSets, pods) ?? unreadyOf(pods).map(probeTrouble).find(Boolean);
}

/** As `diagnose`, without what is normal for a pod that has only just started. */
export function startFailure(replicaSets: readonly ReplicaSet[], pods: readonly Pod[]): string | undefined {
  const failure = replicaSets
    .flatMap(({ status }) => status?.conditions ?? [])
    .find(({ type, status }) => type === "ReplicaFailure" && status === "True");
  const reason = failure ? `${failure.reason}: ${failure.message}` : unreadyOf(pods).map(podTrouble).find(Boolean);
  return reason && clip(reason, 600);
}

/** Whether the pod fails at this moment, whatever became of its containers earlier. */
export function isFailing(pod: Pod): boolean {
  const present = (containers: readonly ContainerStatus[] = []): ContainerStatus[] =>
    containers.map((each) => ({ ...each, lastState: undefined }));
  const { containerStatuses, initContainerStatuses } = pod.status ?? {};
  const status = {
    ...pod.status,
    containerStatuses: present(containerStatuses),
    initContainerStatuses: present(initContainerStatuses),
  };
  return startFailure([], [{ ...pod, status }]) !== undefined;
}

function unreadyOf(pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => !isDeleting(pod) && !isReady(pod));
}

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

function podTrouble({ metadata: { name }, status }: Pod): string | undefined {
  const unscheduled = status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const trouble =
    (unscheduled && `${unscheduled.reason}: ${unscheduled.message}`) ??
    (status?.reason && `${status.reason}: ${status.message}`) ??
    containers.map(containerTrouble).find(Boolean);
  return trouble && `pod ${name}: ${trouble}`;
}

function containerTrouble({ name, ready, state, lastState }: ContainerStatus): string | undefined {
  const exit = state?.terminated ?? lastState?.terminated;
  const ended =
    !ready && exit && (exit.exitCode !== 0 || state?.waiting) && `${exit.reason}, exit code ${exit.exitCode}`;
  const { reason, message } = state?.waiting ?? {};
  if (reason && !STARTING.includes(reason)) {
    return `container ${name} is in ${reason}${ended ? ` (${ended})` : ""}${message ? `: ${message}` : ""}`;
  }
  return ended ? `container ${name} keeps ending (${ended})` : undefined;
}

function probeTrouble({ metadata, status }: Pod): string | undefined {
  return status?.phase === "Running" ? `pod ${metadata.name} runs but has not passed its readiness probe` : undefined;
}
