import { type Deployment, type ReplicaSet, withMetadata } from "../../kubernetes/objects.ts";
import { instant } from "../../kubernetes/time.ts";
import { digest } from "../../kubernetes/values.ts";
import { isLive, isObserved, REVISION, replicaSetsOf } from "../../kubernetes/workloads.ts";
import { update } from "../../model/decision.ts";
import { isBatonsOwn, UNPAUSE_LABEL, unmanaged } from "../../ownership/marks.ts";
import { type TriggerMode, templateDigest, triggerStateOf, withTriggerState } from "../../ownership/trigger-labels.ts";
import type { TargetRevisions, TriggerDriver } from "../driver.ts";
import { withTrialEdit } from "../pod-template.ts";
import { discardRejected, withStableKept } from "./revision-history.ts";
import { stableReplicaSet, unsettled } from "./stable.ts";
import { heldTemplate, runsHeldTemplate, runsWhatItHolds, stampsOf, templateOf } from "./templates.ts";

export function withPause(target: Deployment, paused: boolean): Deployment {
  return { ...target, spec: { ...target.spec, paused: paused || undefined } };
}

/** Whether the Release that paused the target has noted its template as one that has passed. */
export function mayBeUnpaused(target: Deployment): boolean {
  return target.metadata.labels?.[UNPAUSE_LABEL]?.split(".").includes(digest(heldTemplate(target))) ?? false;
}

export interface Handover {
  /** The Release paused the target, so a pause that it leaves is not the owner's. */
  readonly pausedByRelease: boolean;
  /** The template that runs. */
  readonly stable: unknown;
  /** A held template that must not get a Release from the trigger. */
  readonly taken?: unknown;
}

/** The target as a Release hands it back. Done in that very write, it leaves no moment in which an edit is not held. */
export function rearmed(target: Deployment, { pausedByRelease, stable, taken }: Handover): Deployment {
  const { mode, pausedBy } = triggerStateOf(target);
  if (!mode) return target;
  const kept = { mode, stable: templateDigest(stable), taken: taken ? templateDigest(taken) : undefined };
  if (target.spec.paused)
    return withTriggerState(target, { ...kept, pausedBy: pausedByRelease ? "trigger" : pausedBy });
  // Pausing in the middle of a rollout would freeze two versions.
  const pauses = mode === "pause" && runsWhatItHolds(target);
  return withTriggerState(withPause(target, pauses), { ...kept, pausedBy: pauses ? "trigger" : undefined });
}

function holdsStable(workload: Held): boolean {
  const stable = stableReplicaSet(workload, workload.target);
  const alone = replicaSetsOf(workload, workload.target).filter(isLive).length <= 1;
  return stable !== undefined && alone && runsHeldTemplate(stable, workload.target);
}

/** A target whose template is stamped anew at every write stays paused, or each of Baton's writes would roll it. */
function modeFor(target: Deployment, offered: TriggerMode | undefined): TriggerMode | undefined {
  return stampsOf(target).length > 0 ? "pause" : offered;
}

/** A target with nothing to release. A pause that its owner set stays. */
function resting(target: Deployment, offered: TriggerMode): Deployment {
  const mode = modeFor(target, offered);
  const byPause = mode === "pause";
  const triggerState = { mode, stable: templateDigest(heldTemplate(target)) };
  // Without admission, an edit at 0 replicas would cost stable its ReplicaSet before any sweep could act.
  const kept = withStableKept(target, byPause);
  if (target.spec.paused && !triggerStateOf(target).pausedBy) return withTriggerState(kept, triggerState);
  return withTriggerState(withPause(kept, byPause), { ...triggerState, pausedBy: byPause ? "trigger" : undefined });
}

type Held = TargetRevisions & { readonly target: Deployment };

export const deploymentTrigger: TriggerDriver = {
  trialEdit(target: Deployment) {
    const spec = { ...target.spec, paused: undefined, template: withTrialEdit(target.spec.template) };
    return withTriggerState({ ...withMetadata(target, { resourceVersion: undefined }), spec }, { mode: "admission" });
  },

  isHeld: (target: Deployment) => target.spec.paused === true,

  progress: (target: Deployment) => ({
    observed: isObserved(target),
    rolledOut: runsWhatItHolds(target),
    pods: target.status?.replicas ?? 0,
    serves: target.spec.replicas === 0 || (target.status?.availableReplicas ?? 0) > 0,
  }),

  state(workload: Held) {
    const { target } = workload;
    if (!isObserved(target) || (!triggerStateOf(target).mode && unsettled(workload, target))) return undefined;
    if (holdsStable(workload)) return "running";
    return target.spec.paused && stableReplicaSet(workload, target) ? "holding" : undefined;
  },

  atRest: resting,

  keepHeld(workload: Held, labels) {
    const { target } = workload;
    const running = stableReplicaSet(workload, target);
    const stable = running && templateDigest(templateOf(running, target));
    const held = withStableKept(
      withTriggerState(target, { ...labels, mode: modeFor(target, labels.mode), stable }),
      true,
    );
    return [...update(target, held), ...discardRejected(workload, target, running)];
  },

  disarm(workload: Held) {
    const { target } = workload;
    const unpauses = triggerStateOf(target).pausedBy !== undefined && holdsStable(workload);
    const disarmed = withTriggerState(unpauses ? withPause(target, false) : target, {});
    return update(target, unmanaged(withStableKept(disarmed, target.spec.paused === true && !holdsStable(workload))));
  },

  history(workload, since) {
    const { target } = workload;
    const revision = target.metadata.annotations?.[REVISION] ?? "1";
    const isNew = ({ metadata: { creationTimestamp, annotations } }: ReplicaSet): boolean => {
      // A return to an earlier template takes up its old ReplicaSet, which does not say when.
      const takenUp = annotations?.[REVISION] === revision && annotations[`${REVISION}-history`] !== undefined;
      return instant(creationTimestamp) >= since || (takenUp && !triggerStateOf(target).mode);
    };
    return { changed: revision !== "1", changedSince: replicaSetsOf(workload, target).some(isNew) };
  },
};

/** For a Deployment that an uninstall leaves paused. In a dry run Baton's labels are still on, and tell whether it would. */
export function pausedAdvice(target: Deployment, touched: boolean): string | undefined {
  const byRelease = mayBeUnpaused(target);
  const byTrigger = triggerStateOf(target).pausedBy !== undefined && runsWhatItHolds(target);
  if (!touched || isBatonsOwn(target) || !target.spec.paused || byRelease || byTrigger) return undefined;
  const resume = `kubectl rollout resume deploy/${target.metadata.name} -n ${target.metadata.namespace}`;
  return runsWhatItHolds(target)
    ? `paused, so its next template will not roll out until: ${resume}`
    : `paused on a template that has not passed; apply the one that you want, then: ${resume}`;
}
