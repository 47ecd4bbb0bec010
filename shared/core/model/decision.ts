import { clip } from "../../contract/problems.ts";
import type { ReleaseStatus, Watched } from "../../contract/release-status.ts";
import type { Stage } from "../../contract/stages.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { type Instant, iso } from "../kubernetes/time.ts";
import { same } from "../kubernetes/values.ts";
import type { NewRelease } from "./origin.ts";
import type { Release } from "./release.ts";

/** One write. Updates and deletes carry the resourceVersion that was observed. */
export type Effect =
  /** Neighbours in a list that are all `independent` are applied side by side, so that none holds up another. */
  | { readonly verb: "create" | "update" | "delete"; readonly object: KubeObject; readonly independent?: boolean }
  /** Updates the spec and the labels, also if the status has changed since `base`. A new mark still makes it conflict. */
  | { readonly verb: "rebase"; readonly object: KubeObject; readonly base: KubeObject }
  /** Deletes a pod through the Eviction API, which refuses what a disruption budget does not allow. */
  | { readonly verb: "evict"; readonly object: KubeObject }
  /** Deletes if it can. A right that an earlier `baton install` did not give holds nothing up. */
  | { readonly verb: "discard"; readonly object: KubeObject }
  /** Creates another Release, unless it exists, and sends its first baton. */
  | { readonly verb: "start"; readonly object: NewRelease }
  /** Carries a decision out on another Release: writes its status, and sends its baton. */
  | { readonly verb: "interrupt"; readonly object: Release; readonly decision: Decision; readonly at: Instant }
  /** Writes the status of a finished Release. */
  | { readonly verb: "report"; readonly object: Release };

/**
 * The caller applies the effects in order and stops at the first that fails. It writes the status only if all have
 * been applied, so the status may count on them.
 */
export interface Decision {
  readonly status: ReleaseStatus;
  readonly effects: readonly Effect[];
  /**
   * When to look again. A wait is polled or watched, and `by` is the time that it must not overrun. `every` is the
   * least time between its polls.
   */
  readonly next: "now" | { readonly by: Instant; readonly on?: Watched; readonly every?: number };
}

/** Something that ought to happen and has not yet. */
export interface WaitReason {
  readonly why: string;
  /** How far it has come, such as in ready pods. Each new best starts the deadline again. */
  readonly progress?: number;
  /** The objects in which its end will show, if it will show in any. */
  readonly on?: Watched;
}

const MAX_MESSAGE = 2000;

function saying(status: ReleaseStatus, message: string): ReleaseStatus {
  return { ...status, message: clip(message, MAX_MESSAGE) };
}

export function enter(release: Release, stage: Stage, message: string, now: Instant): Decision {
  const status = { ...saying(release.status, message), stage, stageSince: iso(now), stuck: undefined };
  return { status, effects: [], next: "now" };
}

/** Makes the writes, and looks again to see what came of them. */
export function act(release: Release, effects: readonly Effect[]): Decision {
  return { status: release.status, effects, next: "now" };
}

/** The decision, once these writes have been made. */
export function after(effects: readonly Effect[], decision: Decision): Decision {
  return { ...decision, effects: [...effects, ...decision.effects] };
}

export function wait(
  release: Release,
  message: string,
  by: Instant = Number.POSITIVE_INFINITY,
  on?: Watched,
): Decision {
  return { status: { ...saying(release.status, message), stuck: undefined }, effects: [], next: { by, on } };
}

/** Whether the decision changes nothing in the cluster, and takes the Release nowhere. */
export function onlyWaits({ effects, next }: Decision): boolean {
  return effects.length === 0 && next !== "now";
}

export function update(before: KubeObject, desired: KubeObject): Effect[] {
  return same(before, desired) ? [] : [{ verb: "update", object: desired }];
}
