import { type Deployment, type KubeObject, withMetadata } from "../kubernetes/objects.ts";
import { digest, pick } from "../kubernetes/values.ts";
import { isObserved } from "../model/observed.ts";

/** How edits are held: paused by the admission policy in the same write, or by keeping the target paused. */
export type TriggerMode = "admission" | "pause";

/** All that the trigger knows about a target. It is kept in labels, for the reasons that marks are. */
export interface TriggerState {
  /** Missing on a target that is not armed. */
  readonly mode?: TriggerMode;
  /** The pause is the trigger's to end, and not the owner's. */
  readonly pausedBy?: "trigger";
  /** The digest of the template that last ran. At 0 replicas nothing else tells it from a held one. */
  readonly stable?: string;
  /** The digest of the held template that has had its Release. It outlives that Release. */
  readonly taken?: string;
  /** The generation at which that Release was seen to have ended without shipping it, for health checks. */
  readonly rejected?: string;
}

export const TRIGGER_LABELS = {
  mode: "baton.dev/trigger",
  pausedBy: "baton.dev/paused-by",
  stable: "baton.dev/stable",
  taken: "baton.dev/taken",
  rejected: "baton.dev/rejected",
} as const satisfies Record<keyof TriggerState, string>;

export function triggerStateOf({ metadata }: KubeObject): TriggerState {
  return Object.fromEntries(Object.entries(TRIGGER_LABELS).map(([field, key]) => [field, metadata.labels?.[key]]));
}

/** The target with exactly this arming. */
export function withTriggerState(target: Deployment, triggerState: TriggerState): Deployment {
  const own = Object.entries(TRIGGER_LABELS).map(([field, key]) => [key, triggerState[field as keyof TriggerState]]);
  const labels = { ...target.metadata.labels, ...Object.fromEntries(own) };
  return withMetadata(target, { labels: pick(labels, (key) => labels[key] !== undefined) });
}

export function withPause(target: Deployment, paused: boolean): Deployment {
  return { ...target, spec: { ...target.spec, paused: paused || undefined } };
}

export function templateDigest(template: unknown): string {
  return digest(template, 16);
}

/** Whether every pod that the target has is of the template that it holds. */
export function isRolledOut(target: Deployment): boolean {
  const { replicas = 0, updatedReplicas = 0 } = target.status ?? {};
  return isObserved(target) && updatedReplicas === replicas;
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
  const pauses = mode === "pause" && isRolledOut(target);
  return withTriggerState(withPause(target, pauses), { ...kept, pausedBy: pauses ? "trigger" : undefined });
}
