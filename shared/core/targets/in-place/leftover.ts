// What the sweep does with a target whose Release has gone. It has only the marks to go by.
import { isDeleting, withMetadata } from "../../kubernetes/objects.ts";
import type { Instant } from "../../kubernetes/time.ts";
import { update } from "../../model/decision.ts";
import { progressDeadline } from "../../model/settings.ts";
import { edit, effectsOf } from "../../ownership/edits.ts";
import { HOLD_LABEL, type MarkState, markLabel, markStateOn } from "../../ownership/marks.ts";
import { triggerStateOf } from "../../ownership/trigger-labels.ts";
import type { TargetRevisions, Undoing } from "../driver.ts";
import { rested } from "./hand-back.ts";
import { CLAIMED_STATES, ownersStrategy } from "./strategy.ts";
import {
  hashOfPod,
  type InPlaceTarget,
  isHeldOnStable,
  isOverdue,
  isStarting,
  living,
  type Mechanism,
  type Move,
  ownPods,
  ownRevisions,
  type Revision,
  revisionOf,
  runs,
  templateOf,
  type Workload,
} from "./workload.ts";
import { moved, STABLE_REVISION_LABEL, thenRemovals, wasEdited } from "./writes.ts";

/** The Release's own deadline has gone with it, so the default one counts. */
const DEADLINE = progressDeadline({});

interface Leftover extends Workload {
  readonly mechanism: Mechanism;
  readonly owner: string;
  /** Whether stable's revision still exists, and so whether there is a way back. */
  readonly knowsStable: boolean;
}

/** Finishes a promotion, or takes the pods back to stable, and then returns the target. */
export function undoLeftover(
  mechanism: Mechanism,
  found: TargetRevisions,
  owner: string,
  now: Instant,
): Undoing | undefined {
  const target = found.target as InPlaceTarget;
  const state = markStateOn(target, owner);
  if (!state || !CLAIMED_STATES.includes(state)) return undefined;
  const { template } = target.spec;
  const hash = target.metadata.labels?.[STABLE_REVISION_LABEL];
  const pods = ownPods(target, found);
  const revisions = ownRevisions(target, found);
  const former = revisions.find((each) => mechanism.hashOf(each) === hash);
  const edited = wasEdited(target);
  // With stable's revision pruned, someone's edit is still held, on what the pods run.
  const running = revisions.findLast((each) => pods.some((pod) => hashOfPod(pod) === mechanism.hashOf(each)));
  const kept = former ?? (edited ? running : undefined);
  const leftover: Leftover = {
    ...{ mechanism, owner, target, now, pods, allBudgets: found.allBudgets ?? [] },
    stable: revisionOf(mechanism, target, found, kept ? templateOf(kept) : template, hash),
    knowsStable: former !== undefined,
    strategy: ownersStrategy(target),
  };
  const latest = revisionOf(mechanism, target, found, template);
  if (!edited) return state === "promoted" ? finishPromotion(leftover, latest) : returnToStable(leftover);
  // An edit that has reached every pod leaves nothing to hold.
  const isOut = mechanism.isRolledOut(target) && pods.length > 0 && pods.every((pod) => runs(latest, pod));
  return isOut && !triggerStateOf(target).mode
    ? returnTarget({ ...leftover, stable: latest }, template, false)
    : returnToStable(leftover);
}

function finishPromotion(leftover: Leftover, next: Revision): Undoing {
  const { mechanism, owner, target, now, knowsStable } = leftover;
  const pods = living(leftover.pods);
  if (knowsStable && pods.some((pod) => runs(next, pod) && isOverdue(pod, now, DEADLINE)))
    return { effects: update(target, swept(target, owner, "reverting")) };
  const promoted = { ...leftover, stable: next };
  return isDeleting(target) || (pods.every((pod) => runs(next, pod)) && !isTooEarly(promoted))
    ? returnTarget(promoted, next.template, false)
    : carryOut(leftover, mechanism.advance(leftover, { next, pods: "all" }));
}

function returnToStable(leftover: Leftover): Undoing {
  const { mechanism, target, stable, knowsStable } = leftover;
  const edited = wasEdited(target);
  const held = isHeldOnStable(mechanism, leftover);
  // With no status to keep it in, someone's edit is never overwritten, even if that leaves the pods as they are.
  const keeps = edited || (held && triggerStateOf(target).mode !== undefined);
  const template = keeps ? target.spec.template : stable.template;
  const movable = !isDeleting(target) && (held || (knowsStable && !edited));
  const pods = living(leftover.pods);
  return movable && (isTooEarly(leftover) || !pods.every((pod) => runs(stable, pod)))
    ? carryOut(leftover, mechanism.retreat(leftover, template))
    : returnTarget(leftover, template);
}

/** Until stable is current, a pod that is made under the owner's strategy may get the other version. */
function isTooEarly(leftover: Leftover): boolean {
  const { mechanism } = leftover;
  const lags = mechanism.heldRevision !== undefined && !isHeldOnStable(mechanism, leftover);
  return lags && isStarting(mechanism, leftover, DEADLINE);
}

function carryOut(leftover: Leftover, move: Move): Undoing {
  const { target } = leftover;
  const wanted = moved(leftover, move);
  // The label must go on telling an edit from Baton's own template.
  const write = edit(target, wasEdited(target) ? withMetadata(wanted, { labels: target.metadata.labels }) : wanted);
  return { effects: effectsOf(thenRemovals(write, leftover, move)), why: move.wait?.why };
}

function returnTarget(leftover: Leftover, template: Revision["template"], guards = true): Undoing {
  const { mechanism, owner, target } = leftover;
  return { effects: update(target, swept(rested(mechanism, leftover, template, guards), owner, "returned")) };
}

function swept(target: InPlaceTarget, owner: string, state: MarkState): InPlaceTarget {
  const labels = { ...target.metadata.labels, [HOLD_LABEL]: state, [markLabel(owner)]: `swept.${state}` };
  return withMetadata(target, { labels });
}
