// Which version is stable, for a target that no Release has claimed.
import { isReady, startFailure } from "../../kubernetes/diagnosis.ts";
import { type ControllerRevision, nameOf, type Pod, type PodTemplate } from "../../kubernetes/objects.ts";
import { same } from "../../kubernetes/values.ts";
import { whyUnobserved } from "../../kubernetes/workloads.ts";
import type { Revisions } from "../../model/observed.ts";
import { HOLD_LABEL } from "../../ownership/marks.ts";
import type { OwnRollout } from "../driver.ts";
import { revisionWait } from "./disruptions.ts";
import { isClaimed, ON_DELETE, ownersStrategy } from "./strategy.ts";
import {
  hashOfPod,
  type InPlaceTarget,
  living,
  type Mechanism,
  ownPods,
  ownRevisions,
  revisionOf,
  runs,
  templateOf,
  type Workload,
} from "./workload.ts";
import { STABLE_REVISION_LABEL } from "./writes.ts";

/**
 * The oldest revision that serves. If none does, the last that Kubernetes rolled out in full, which under OnDelete it
 * does not keep track of. That is one to go back to, which no pod may be running.
 */
function stableRevision(
  mechanism: Mechanism,
  target: InPlaceTarget,
  found: Revisions,
  mustRun = false,
): ControllerRevision | undefined {
  const revisions = ownRevisions(target, found);
  const named = (hash?: string): ControllerRevision | undefined =>
    revisions.find((each) => mechanism.hashOf(each) === hash);
  const oldestOf = (pods: readonly Pod[]): ControllerRevision | undefined =>
    revisions.findLast((each) => pods.some((pod) => hashOfPod(pod) === mechanism.hashOf(each)));
  const pods = living(ownPods(target, found));
  const claimed = isStepping(target) ? named(target.metadata.labels?.[STABLE_REVISION_LABEL]) : undefined;
  const current = named(mechanism.heldRevision?.(target));
  const lastGood = mustRun || ownersStrategy(target).type === ON_DELETE || pods.length === 0 ? undefined : current;
  const held = mechanism.holds(target, target.spec.updateStrategy) ? current : undefined;
  return claimed ?? oldestOf(pods.filter(isReady)) ?? lastGood ?? oldestOf(pods) ?? held ?? revisions[0];
}

/** A Release has the target, and is not promoting. */
function isStepping(target: InPlaceTarget): boolean {
  return isClaimed(target) && target.metadata.labels?.[HOLD_LABEL] !== "promoted";
}

export function runningTemplate(
  mechanism: Mechanism,
  target: InPlaceTarget,
  found: Revisions,
): PodTemplate | undefined {
  const revision = stableRevision(mechanism, target, found, true);
  return revision && templateOf(revision);
}

export function holdsEdit(mechanism: Mechanism, target: InPlaceTarget): boolean {
  if (isClaimed(target)) return isStepping(target);
  return mechanism.holds(target, target.spec.updateStrategy) && !mechanism.isRolledOut(target);
}

export function workloadAsFound(mechanism: Mechanism, target: InPlaceTarget, found: Revisions): Workload {
  const revision = stableRevision(mechanism, target, found);
  const template = revision ? templateOf(revision) : target.spec.template;
  return {
    target,
    pods: ownPods(target, found),
    stable: revisionOf(mechanism, target, found, template, revision && mechanism.hashOf(revision)),
    strategy: ownersStrategy(target),
    allBudgets: found.allBudgets ?? [],
    now: 0,
  };
}

/** Pods that its owner has moved to the held template by a partition, or by deleting them, are no rollout: they are a canary. */
export function ownRollout(
  mechanism: Mechanism,
  target: InPlaceTarget,
  found: Revisions,
  overdue: boolean,
): OwnRollout | undefined {
  const { pods, stable } = workloadAsFound(mechanism, target, found);
  const latest = revisionOf(mechanism, target, found, target.spec.template);
  const unknown = whyUnobserved(target) ?? (latest.hashes.length === 0 && revisionWait(target).why);
  if (unknown) return { why: unknown, stuck: false, stopped: false };
  const others = living(pods).filter((pod) => !runs(stable, pod));
  const { updateStrategy } = target.spec;
  const stopped = mechanism.holds(target, updateStrategy) || Boolean(updateStrategy.rollingUpdate?.partition);
  const unchanged = same(latest.template, stable.template);
  if (stopped ? others.every((pod) => runs(latest, pod)) : unchanged && others.length === 0) return undefined;
  const { name, namespace } = target.metadata;
  // Kubernetes may wait for ever for such a pod to get ready, whatever the template is.
  const stranded = others.find((pod) => !isReady(pod) && !runs(latest, pod));
  const remedy = stranded ? `delete pod/${stranded.metadata.name}` : `rollout undo ${mechanism.shortNames[0]}/${name}`;
  const undo = `kubectl ${remedy} -n ${namespace}`;
  const why = stopped
    ? `The pods of ${nameOf(target)} run several versions that it does not hold, so none is stable. Delete those of the versions that you do not want, one by one.`
    : `Waiting for ${nameOf(target)} to finish a rollout of its own. If that is stuck, end it with: ${undo}`;
  return {
    why,
    stopped,
    stuck: !others.some(isReady) && (overdue || stopped || startFailure([], others) !== undefined),
  };
}
