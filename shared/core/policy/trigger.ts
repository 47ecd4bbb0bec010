import { derivedReleaseName } from "../kubernetes/names.ts";
import { isDeleting, referenceTo, type Service } from "../kubernetes/objects.ts";
import { type Instant, iso } from "../kubernetes/time.ts";
import { same } from "../kubernetes/values.ts";
import { type Effect, update } from "../model/decision.ts";
import type { Target } from "../model/observed.ts";
import { type NewRelease, newestOf, newRelease, originOf } from "../model/origin.ts";
import { isFinal, type StoredRelease, type Targeting, targetRefOf } from "../model/release.ts";
import { markOwners } from "../ownership/marks.ts";
import { type TriggerMode, type TriggerState, templateDigest, triggerStateOf } from "../ownership/trigger-labels.ts";
import { frontedPods } from "../release/fronts.ts";
import type { TargetRevisions, TriggerDriver } from "../targets/driver.ts";
import { driverFor, driverOf } from "../targets/index.ts";
import { disarmed, frontedBy, reaching } from "../traffic/stand-in.ts";
import type { Policy } from "./policy.ts";

export interface TriggeredTarget extends TargetRevisions {
  readonly policy: Policy;
  readonly mode: TriggerMode;
  /** The target's, read after the target, so that none that took its template is missed. */
  readonly releases: readonly StoredRelease[];
}

const ACTOR = "trigger";

/** A target that a Release holds is that Release's to hand back. */
export function isFree(target: Target): boolean {
  return markOwners(target).length === 0 && !isDeleting(target);
}

export function triggerOf(target: Target): TriggerDriver {
  return driverFor(target).trigger as TriggerDriver;
}

/** True of nearly every target at nearly every sweep, and known without reading anything more. */
export function isAtRest(target: Target, mode: TriggerMode, services: readonly Service[]): boolean {
  const { rolledOut, pods } = triggerOf(target).progress(target);
  if (!rolledOut || pods === 0 || !same(target, triggerOf(target).atRest(target, mode))) return false;
  const fronted = frontedPods({ target, replicaSets: [] });
  return services.every(
    (service) => !fronted || same(service, reaching(service, { ...fronted, running: [fronted.held] })),
  );
}

export function hasTrigger(policy: Policy): boolean {
  return policy.spec.trigger !== undefined && driverOf(policy).trigger !== undefined;
}

/** The target of an armed Service. */
export function frontedTarget(service: Service): Targeting {
  return { metadata: service.metadata, spec: { target: { name: frontedBy(service) ?? "" } } };
}

/** Arms a target that has settled, releases the template that it holds, and clears a hold that has lost its cause. */
export function reconcileTrigger(triggered: TriggeredTarget, now: Instant): Effect[] {
  const { target, mode, policy, releases } = triggered;
  const trigger = triggerOf(target);
  const state = trigger.state(triggered);
  if (state !== "holding") return state ? update(target, trigger.atRest(target, mode)) : [];
  const { pausedBy, taken } = triggerStateOf(target);
  const keepHeld = (labels: TriggerState): Effect[] =>
    trigger.keepHeld(triggered, { mode, pausedBy, taken, ...labels });
  if (!releases.every(isFinal)) return keepHeld({});
  if (isTaken(target, policy, releases)) return keepHeld({ rejected: String(target.metadata.generation) });
  // The Release comes first. If the label is lost, the next sweep comes to the same name and makes no second one.
  return [{ verb: "start", object: releaseOf(target, policy, now) }, ...keepHeld({ taken: heldDigest(target) })];
}

function heldDigest(target: Target): string {
  return templateDigest(driverFor(target).heldVersion(target));
}

/** Whether the held template has had its Release. One that was refused gets another once the policy has changed. */
export function isTaken(target: Target, policy: Policy, releases: readonly StoredRelease[]): boolean {
  if (triggerStateOf(target).taken !== heldDigest(target)) return false;
  const newest = newestOf(releases);
  if (newest?.status?.phase !== "Failed") return true;
  const { actor, id } = originOf(newest);
  return actor !== ACTOR || id === policyRevision(policy);
}

function policyRevision({ metadata }: Policy): string {
  return `${metadata.uid}.${metadata.generation}`;
}

function releaseOf(target: Target, policy: Policy, now: Instant): NewRelease {
  const { metadata } = target;
  const id = policyRevision(policy);
  const name = derivedReleaseName(metadata.name, "edit", [metadata.uid, metadata.generation, id]);
  const reason = `The template was edited, and ReleasePolicy ${policy.metadata.name} releases every edit.`;
  return newRelease(
    // It goes with its target, as a ReplicaSet does.
    { namespace: metadata.namespace, name, ownerReferences: [referenceTo(target)] },
    // A Release that someone started in the same moment goes first.
    { target: targetRefOf(target), onConflict: "queue" },
    { id, action: "START", issuedAt: iso(now), actor: ACTOR, reason },
  );
}

/** Takes the trigger off a target and its Services. The Services come first, as only the armed target leads to them. */
export function disarm(workload: TargetRevisions, services: readonly Service[]): Effect[] {
  const own = services.filter((service) => frontedBy(service) === workload.target.metadata.name);
  return [
    ...own.flatMap((service) => update(service, disarmed(service, frontedPods(workload)))),
    ...triggerOf(workload.target).disarm(workload),
  ];
}
