// What becomes of a pod, going by the names of its images. Pure: the sandbox and the model share it.
import type { Condition, Container, ContainerStatus, Pod, PodSpec, PodStatus } from "./objects.ts";

export const NODE_NAME = "sandbox";
export const SLOW_START_MS = 2000;

/** Words to put in an image name. Of several in one pod, the first listed here decides. */
const FATES = ["unschedulable", "missing", "crash", "unready", "slow"] as const;
export type Fate = (typeof FATES)[number] | "healthy";

export function fateOf({ containers, initContainers = [] }: PodSpec): Fate {
  const has = (fate: string) => (container: Container) => container.image.includes(fate);
  return FATES.find((fate) => containers.some(has(fate)) || initContainers.some(has(fate))) ?? "healthy";
}

/** The node that a pod runs on or is meant for. The DaemonSet controller names it in the pod's affinity. */
export function nodeFor({ nodeName, affinity }: PodSpec): string {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return nodeName ?? terms?.[0]?.matchFields?.[0]?.values[0] ?? NODE_NAME;
}

/** Whether neither a kubelet, the scheduler's refusal nor a test has given the pod a status yet. */
export function awaitsStatus({ status }: Pod): boolean {
  const unreported = (status.conditions ?? []).every(
    ({ type, status }) => type === "PodScheduled" && status === "True",
  );
  return status.phase === "Pending" && !status.containerStatuses && unreported;
}

export function podAddress(serial: number): string {
  return `10.${128 + ((serial >> 16) & 127)}.${(serial >> 8) & 255}.${serial & 255}`;
}

/** The status in which a pod comes to rest. As in a real cluster, a failing init container keeps it Pending. */
export function restingStatus(pod: Pod, ip: string, time: string): PodStatus {
  const fate = fateOf(pod.spec);
  if (fate === "unschedulable") return unschedulable(time);
  if (pod.spec.restartPolicy === "Never" && fate !== "missing" && fate !== "unready") return ended(pod, fate, time);
  const inits = initStatuses(pod, time);
  const initialized = inits.every(({ ready }) => ready);
  const containers = pod.spec.containers.map((container) =>
    initialized ? containerStatus(container, pod, time) : waiting(container, "PodInitializing"),
  );
  const unready = containers.filter(({ ready }) => !ready).map(({ name }) => name);
  return {
    phase: initialized && fate !== "missing" ? "Running" : "Pending",
    startTime: time,
    podIP: ip,
    podIPs: [{ ip }],
    conditions: [
      { type: "PodScheduled", status: "True", lastTransitionTime: time },
      { type: "Initialized", status: initialized ? "True" : "False", lastTransitionTime: time },
      readiness("ContainersReady", unready, time),
      readiness("Ready", unready, time),
    ],
    containerStatuses: containers,
    ...(inits.length > 0 && { initContainerStatuses: inits }),
  };
}

/** A pod that is not restarted ends at once, unless it is `unready`, which runs for ever. */
function ended({ spec }: Pod, fate: Fate, time: string): PodStatus {
  const [phase, reason, exitCode] =
    fate === "crash" ? (["Failed", "Error", 1] as const) : (["Succeeded", "Completed", 0] as const);
  const state = { terminated: { reason, exitCode, finishedAt: time } };
  const containerStatuses = spec.containers.map(({ name, image }) => ({
    name,
    image,
    imageID: image,
    ready: false,
    restartCount: 0,
    state,
  }));
  return { phase, startTime: time, containerStatuses };
}

function unschedulable(time: string): PodStatus {
  const message =
    "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available: " +
    "1 No preemption victims found for incoming pod.";
  return {
    phase: "Pending",
    conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message, lastTransitionTime: time }],
  };
}

function readiness(type: string, unready: readonly string[], time: string): Condition {
  if (unready.length === 0) return { type, status: "True", lastTransitionTime: time };
  const message = `containers with unready status: [${unready.join(" ")}]`;
  return { type, status: "False", reason: "ContainersNotReady", message, lastTransitionTime: time };
}

/** Init containers run in order, so the first that does not finish holds up the rest. */
function initStatuses(pod: Pod, time: string): ContainerStatus[] {
  let blocked = false;
  return (pod.spec.initContainers ?? []).map((container) => {
    if (blocked) return waiting(container, "PodInitializing");
    const status = containerStatus(container, pod, time);
    blocked = !status.ready;
    return blocked
      ? status
      : { ...status, state: { terminated: { reason: "Completed", exitCode: 0, finishedAt: time } } };
  });
}

function containerStatus(container: Container, { metadata }: Pod, time: string): ContainerStatus {
  const { name, image } = container;
  if (image.includes("missing")) {
    const cause = `ErrImagePull: failed to resolve reference "${image}": not found`;
    return waiting(container, "ImagePullBackOff", `Back-off pulling image "${image}": ${cause}`);
  }
  if (image.includes("crash")) {
    const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
    return {
      ...waiting(container, "CrashLoopBackOff", `back-off 40s restarting failed container=${name} pod=${pod}`),
      restartCount: 3,
      lastState: { terminated: { reason: "Error", exitCode: 1, finishedAt: time } },
    };
  }
  const ready = !image.includes("unready");
  return { name, image, imageID: image, ready, restartCount: 0, state: { running: { startedAt: time } } };
}

function waiting({ name, image }: Container, reason: string, message?: string): ContainerStatus {
  const state = { waiting: message ? { reason, message } : { reason } };
  return { name, image, imageID: "", ready: false, restartCount: 0, state };
}
