import { type KubeObject, withMetadata } from "../kubernetes/objects.ts";
import { digest, pick } from "../kubernetes/values.ts";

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
export function withTriggerState<T extends KubeObject>(target: T, triggerState: TriggerState): T {
  const own = Object.entries(TRIGGER_LABELS).map(([field, key]) => [key, triggerState[field as keyof TriggerState]]);
  const labels = { ...target.metadata.labels, ...Object.fromEntries(own) };
  return withMetadata(target, { labels: pick(labels, (key) => labels[key] !== undefined) });
}

export function templateDigest(template: unknown): string {
  return digest(template, 16);
}
