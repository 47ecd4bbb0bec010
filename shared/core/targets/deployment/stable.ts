import { startFailure } from "../../kubernetes/diagnosis.ts";
import { type Deployment, isOwnedBy, nameOf, type ReplicaSet } from "../../kubernetes/objects.ts";
import {
  byCreation,
  hasReadyPods,
  isLive,
  isObserved,
  replicaSetsOf,
  revisionOf,
  whyUnobserved,
} from "../../kubernetes/workloads.ts";
import type { Preflight } from "../../model/preflight.ts";
import { templateDigest, triggerStateOf } from "../../ownership/trigger-labels.ts";
import type { OwnRollout } from "../driver.ts";
import { runsHeldTemplate, templateOf } from "./templates.ts";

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
    own.find((each) => noted && templateDigest(templateOf(each, target)) === noted) ??
    own.find((each) => runsHeldTemplate(each, target)) ??
    own.sort((a, b) => revisionOf(a) - revisionOf(b)).at(-1)
  );
}

/** The live ReplicaSets beside stable's. */
export function rollingReplicaSets(preflight: Pick<Preflight, "replicaSets">, target: Deployment): ReplicaSet[] {
  const stable = stableReplicaSet(preflight, target);
  return replicaSetsOf(preflight, target).filter((each) => isLive(each) && each !== stable);
}

/** Why it is too early to say which version is stable. */
export function unsettled(preflight: Pick<Preflight, "replicaSets">, target: Deployment): string | undefined {
  if (!isObserved(target)) return whyUnobserved(target);
  const live = replicaSetsOf(preflight, target).filter(isLive);
  const stable = stableReplicaSet(preflight, target);
  const starting = !target.spec.paused && !(stable && runsHeldTemplate(stable, target));
  if (live.length <= 1 && !starting) return undefined;
  if (target.spec.paused) {
    const resume = `kubectl rollout resume deploy/${target.metadata.name} -n ${target.metadata.namespace}`;
    return `${nameOf(target)} is paused in the middle of a rollout, so no version is stable. Give it a template that you trust, and roll to that with: ${resume}`;
  }
  const undo = `kubectl rollout undo deploy/${target.metadata.name} -n ${target.metadata.namespace}`;
  return `Waiting for ${nameOf(target)} to finish a rollout of its own. If that is stuck, end it with: ${undo}`;
}

/** A rollout is stuck if none of its pods is ready, and none is likely to be. */
export function ownRollout(target: Deployment, preflight: Preflight, overdue: boolean): OwnRollout | undefined {
  const why = unsettled(preflight, target);
  if (!why) return undefined;
  const failed = target.status?.conditions?.some(({ type, status }) => type === "Progressing" && status === "False");
  const stopped = Boolean(target.spec.paused || failed);
  const rolling = rollingReplicaSets(preflight, target);
  const pods = Object.values(preflight.servicePods).flatMap((all) =>
    all.filter((pod) => rolling.some((set) => isOwnedBy(pod, set))),
  );
  const idle = isObserved(target) && stableReplicaSet(preflight, target) !== undefined && !rolling.some(hasReadyPods);
  return { why, stopped, stuck: idle && (overdue || stopped || startFailure(rolling, pods) !== undefined) };
}
