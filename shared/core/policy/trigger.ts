import { derivedReleaseName } from "../kubernetes/names.ts";
import { type Deployment, isDeleting, type ReplicaSet } from "../kubernetes/objects.ts";
import { type Instant, iso } from "../kubernetes/time.ts";
import { same } from "../kubernetes/values.ts";
import { type Effect, update } from "../model/decision.ts";
import { isLive, isObserved, replicaSetsOf } from "../model/observed.ts";
import { byAge, type NewRelease, newRelease, originOf } from "../model/origin.ts";
import { isFinal, type StoredRelease } from "../model/release.ts";
import { markOwners, unmanaged } from "../ownership/marks.ts";
import {
  isRolledOut,
  type TriggerMode,
  type TriggerState,
  templateDigest,
  triggerStateOf,
  withPause,
  withTriggerState,
} from "../ownership/trigger-labels.ts";
import { discardRejected, withStableKept } from "../targets/deployment/revision-history.ts";
import { stableReplicaSet, templateOf, unsettled } from "../targets/deployment/stable.ts";
import type { Policy } from "./policy.ts";

export interface Workload {
  readonly target: Deployment;
  readonly replicaSets: readonly ReplicaSet[];
}

export interface Watched extends Workload {
  readonly policy: Policy;
  readonly mode: TriggerMode;
  /** The target's, read after the target, so that none that took its template is missed. */
  readonly releases: readonly StoredRelease[];
}

const ACTOR = "trigger";

/** A target that a Release holds is that Release's to hand back. */
export function isFree(target: Deployment): boolean {
  return markOwners(target).length === 0 && !isDeleting(target);
}

/** True of nearly every target at nearly every sweep, and known without reading anything more. */
export function isAtRest(target: Deployment, mode: TriggerMode): boolean {
  const runs = isRolledOut(target) && (target.status?.replicas ?? 0) > 0;
  return runs && same(target, resting(target, mode));
}

/** Arms a target that has settled, releases the template that it holds, and clears a hold that has lost its cause. */
export function watch(watched: Watched, now: Instant): Effect[] {
  const { target, mode, policy, releases } = watched;
  const { mode: armedAs, pausedBy, taken } = triggerStateOf(target);
  if (!isObserved(target) || (!armedAs && unsettled(watched, target))) return [];
  if (holdsStable(watched)) return update(target, resting(target, mode));
  const running = stableReplicaSet(watched, target);
  if (!target.spec.paused || !running) return [];
  const stable = templateDigest(templateOf(running));
  const hold = (triggerState: TriggerState): Effect[] => [
    ...update(
      target,
      withStableKept(withTriggerState(target, { mode, pausedBy, stable, taken, ...triggerState }), true),
    ),
    ...discardRejected(watched, target, running),
  ];
  if (!releases.every(isFinal)) return hold({});
  if (isTaken(target, policy, releases)) return hold({ rejected: String(target.metadata.generation) });
  // The Release comes first. If the label is lost, the next sweep comes to the same name and makes no second one.
  return [
    { verb: "start", object: releaseOf(target, policy, now) },
    ...hold({ taken: templateDigest(target.spec.template) }),
  ];
}

/** Takes the trigger off. A template that has not passed stays held by the pause. */
export function disarm(workload: Workload): Effect[] {
  const { target } = workload;
  const unpauses = triggerStateOf(target).pausedBy !== undefined && holdsStable(workload);
  const disarmed = withTriggerState(unpauses ? withPause(target, false) : target, {});
  return update(target, unmanaged(withStableKept(disarmed, target.spec.paused === true && !holdsStable(workload))));
}

/** Whether the held template has had its Release. One that was refused gets another once the policy has changed. */
export function isTaken(target: Deployment, policy: Policy, releases: readonly StoredRelease[]): boolean {
  if (triggerStateOf(target).taken !== templateDigest(target.spec.template)) return false;
  const newest = releases.toSorted(byAge).at(-1);
  if (newest?.status?.phase !== "Failed") return true;
  const { actor, id } = originOf(newest);
  return actor !== ACTOR || id === revisionOf(policy);
}

/** A change that any admission policy for edits would pause. It is only ever sent as a dry run. */
export function trialEdit(target: Deployment): Deployment {
  const { template } = target.spec;
  const metadata = { ...template.metadata, annotations: { ...template.metadata?.annotations, "baton.dev/trial": "" } };
  const spec = { ...target.spec, paused: undefined, template: { ...template, metadata } };
  return withTriggerState(
    { ...target, metadata: { ...target.metadata, resourceVersion: undefined }, spec },
    { mode: "admission" },
  );
}

function holdsStable(workload: Workload): boolean {
  const stable = stableReplicaSet(workload, workload.target);
  const alone = replicaSetsOf(workload, workload.target).filter(isLive).length <= 1;
  return stable !== undefined && alone && same(templateOf(stable), workload.target.spec.template);
}

/** A target with nothing to release. A pause that its owner set stays. */
function resting(target: Deployment, mode: TriggerMode): Deployment {
  const byPause = mode === "pause";
  const triggerState = { mode, stable: templateDigest(target.spec.template) };
  // Without admission, an edit at 0 replicas would cost stable its ReplicaSet before any sweep could act.
  const kept = withStableKept(target, byPause);
  if (target.spec.paused && !triggerStateOf(target).pausedBy) return withTriggerState(kept, triggerState);
  return withTriggerState(withPause(kept, byPause), { ...triggerState, pausedBy: byPause ? "trigger" : undefined });
}

function revisionOf({ metadata }: Policy): string {
  return `${metadata.uid}.${metadata.generation}`;
}

function releaseOf({ metadata }: Deployment, policy: Policy, now: Instant): NewRelease {
  const id = revisionOf(policy);
  const name = derivedReleaseName(metadata.name, "edit", [metadata.uid, metadata.generation, id]);
  const reason = `The template was edited, and ReleasePolicy ${policy.metadata.name} releases every edit.`;
  return newRelease(
    { namespace: metadata.namespace, name },
    // A Release that someone started in the same moment goes first.
    { target: { name: metadata.name }, onConflict: "queue" },
    { id, action: "START", issuedAt: iso(now), actor: ACTOR, reason },
  );
}
