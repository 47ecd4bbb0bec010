import { withMetadata } from "../../kubernetes/objects.ts";
import { instant } from "../../kubernetes/time.ts";
import { isObserved } from "../../kubernetes/workloads.ts";
import { update } from "../../model/decision.ts";
import { unmanaged } from "../../ownership/marks.ts";
import { templateDigest, triggerStateOf, withTriggerState } from "../../ownership/trigger-labels.ts";
import type { TargetRevisions, TriggerDriver } from "../driver.ts";
import { HOLD_PARTITION, hasHoldPartition, ownersStrategy, withStrategy } from "../in-place/strategy.ts";
import { hashOfPod, living, ownPods, ownRevisions } from "../in-place/workload.ts";
import { withTrialEdit } from "../pod-template.ts";
import { holdsEveryPod, partitionAt, type StatefulSet, sizeOf } from "./partition.ts";

type Held = TargetRevisions & { readonly target: StatefulSet };

function isCurrent({ status }: StatefulSet): boolean {
  return status?.currentRevision === status?.updateRevision;
}

/** Under OnDelete the current revision stays behind, though every pod is updated. */
export function isRolledOut(target: StatefulSet): boolean {
  const { replicas = 0, updatedReplicas = 0 } = target.status ?? {};
  return isObserved(target) && (isCurrent(target) || (updatedReplicas === replicas && replicas >= sizeOf(target)));
}

/** An edit back to a revision that OnDelete has left current looks rolled out, though no pod has it. */
function isBehind(workload: Held): boolean {
  const { target } = workload;
  const pods = living(ownPods(target, workload));
  return pods.length > 0 && !pods.some((pod) => hashOfPod(pod) === target.status?.updateRevision);
}

function withHold(target: StatefulSet, holds: boolean): StatefulSet {
  const owners = ownersStrategy(target);
  return withStrategy(target, owners, holds ? partitionAt(owners, HOLD_PARTITION) : undefined);
}

/** An edit is held by the partition, which admission raises in the same write or which is kept raised. */
export const statefulSetTrigger: TriggerDriver = {
  trialEdit(target: StatefulSet) {
    const free = withHold(withMetadata(target, { resourceVersion: undefined }), false);
    const spec = { ...free.spec, template: withTrialEdit(free.spec.template) };
    return withTriggerState({ ...free, spec }, { mode: "admission" });
  },

  isHeld: hasHoldPartition,

  progress: (target: StatefulSet) => ({
    observed: isObserved(target),
    rolledOut: isRolledOut(target),
    pods: target.status?.replicas ?? 0,
    serves: sizeOf(target) === 0 || (target.status?.availableReplicas ?? 0) > 0,
  }),

  state(workload: Held) {
    const { target } = workload;
    // A partition would bring a pod back on the current revision, so that must have caught up, or be about to.
    const ready = (target.status?.availableReplicas ?? 0) >= sizeOf(target);
    if (isRolledOut(target) && !isBehind(workload))
      return isCurrent(target) || ready || hasHoldPartition(target) ? "running" : undefined;
    return isObserved(target) && holdsEveryPod(target, target.spec.updateStrategy) ? "holding" : undefined;
  },

  atRest(target: StatefulSet, mode) {
    // A partition holds on the current revision, so one that OnDelete has left behind is first let catch up.
    const holds = mode === "pause" || !isCurrent(target);
    const stable = templateDigest(target.spec.template);
    return withTriggerState(withHold(target, holds), { mode, stable, pausedBy: holds ? "trigger" : undefined });
  },

  keepHeld: ({ target }, labels) =>
    update(target, withTriggerState(target, { ...labels, stable: triggerStateOf(target).stable })),

  // In two passes, as a write that sets the partition makes Baton its manager again.
  disarm({ target }: Held) {
    const restoring = isRolledOut(target) ? update(target, withHold(target, false)) : [];
    return restoring.length > 0 ? restoring : update(target, unmanaged(withTriggerState(target, {})));
  },

  history(workload, since) {
    const revisions = ownRevisions(workload.target, workload);
    const { generation = 1 } = workload.target.metadata;
    return {
      changed: revisions.length > 0 ? revisions.some(({ revision }) => revision > 1) : generation > 1,
      changedSince: revisions.some(({ metadata }) => instant(metadata.creationTimestamp) >= since),
    };
  },
};
