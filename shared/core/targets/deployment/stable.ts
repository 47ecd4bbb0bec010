import { startFailure } from "../../kubernetes/diagnosis.ts";
import {
  type Deployment,
  HASH_LABEL,
  isOwnedBy,
  nameOf,
  type PodTemplate,
  type ReplicaSet,
} from "../../kubernetes/objects.ts";
import { pick, same } from "../../kubernetes/values.ts";
import { hasReadyPods, isLive, isObserved, replicaSetsOf } from "../../model/observed.ts";
import type { Preflight } from "../../model/preflight.ts";
import { templateDigest, triggerStateOf } from "../../ownership/trigger-labels.ts";
import { byCreation, revisionOf } from "./revision-history.ts";

export function templateOf({ spec: { template } }: ReplicaSet): PodTemplate {
  const labels = pick(template.metadata?.labels, (key) => key !== HASH_LABEL);
  return { ...template, metadata: { ...template.metadata, labels } };
}

/** The ReplicaSet that serves, or else that runs. At 0 replicas, the one that last ran, as far as that can be told. */
export function stableReplicaSet(
  preflight: Pick<Preflight, "replicaSets">,
  target: Deployment,
): ReplicaSet | undefined {
  const own = replicaSetsOf(preflight, target).sort(byCreation);
  const noted = target.spec.paused ? triggerStateOf(target).stable : undefined;
  return (
    own.find((each) => isLive(each) && hasReadyPods(each)) ??
    own.find(isLive) ??
    own.find((each) => noted && templateDigest(templateOf(each)) === noted) ??
    own.find((each) => same(templateOf(each), target.spec.template)) ??
    own.sort((a, b) => revisionOf(a) - revisionOf(b)).at(-1)
  );
}

/** The live ReplicaSets beside stable's. */
export function rollingReplicaSets(preflight: Pick<Preflight, "replicaSets">, target: Deployment): ReplicaSet[] {
  const stable = stableReplicaSet(preflight, target);
  return replicaSetsOf(preflight, target).filter((each) => isLive(each) && each !== stable);
}

/** Whether the Deployment is paused, or says itself that its rollout has failed. */
export function hasStopped({ spec, status }: Deployment): boolean {
  return Boolean(
    spec.paused || status?.conditions?.some((each) => each.type === "Progressing" && each.status === "False"),
  );
}

/** Whether a Release may end the target's own rollout: none of that rollout's pods is ready, and none is likely to be. */
export function isStuck(preflight: Preflight, target: Deployment, overdue = false): boolean {
  const rolling = rollingReplicaSets(preflight, target);
  if (!isObserved(target) || !stableReplicaSet(preflight, target) || rolling.some(hasReadyPods)) return false;
  const pods = Object.values(preflight.servicePods).flatMap((all) =>
    all.filter((pod) => rolling.some((set) => isOwnedBy(pod, set))),
  );
  return overdue || hasStopped(target) || startFailure(rolling, pods) !== undefined;
}

/** Why it is too early to say which version is stable. */
export function unsettled(preflight: Pick<Preflight, "replicaSets">, target: Deployment): string | undefined {
  if (!isObserved(target)) return `Waiting for Kubernetes to take in the last edit of ${nameOf(target)}.`;
  const live = replicaSetsOf(preflight, target).filter(isLive);
  const stable = stableReplicaSet(preflight, target);
  const starting = !target.spec.paused && !(stable && same(templateOf(stable), target.spec.template));
  if (live.length <= 1 && !starting) return undefined;
  if (target.spec.paused) {
    const resume = `kubectl rollout resume deploy/${target.metadata.name}`;
    return `${nameOf(target)} is paused in the middle of a rollout, so no version is stable. Give it a template that you trust, and roll to that with: ${resume}`;
  }
  const undo = `kubectl rollout undo deploy/${target.metadata.name}`;
  return `Waiting for ${nameOf(target)} to finish a rollout of its own. If that is stuck, end it with: ${undo}`;
}
