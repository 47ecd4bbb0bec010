import { isReady } from "../../kubernetes/diagnosis.ts";
import { isDeleting, nameOf, type Pod, withMetadata } from "../../kubernetes/objects.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { same } from "../../kubernetes/values.ts";
import { update } from "../../model/decision.ts";
import type { Target } from "../../model/observed.ts";
import { isAborting, type Release, templatesOf } from "../../model/release.ts";
import { progressDeadline } from "../../model/settings.ts";
import { suggested } from "../../model/suggestions.ts";
import { type Edit, edit, effectsOf, markedEdit, markOf } from "../../ownership/edits.ts";
import { HOLD_LABEL, type MarkState, markLabel, markStateOn } from "../../ownership/marks.ts";
import { templateDigest, triggerStateOf, withTriggerState } from "../../ownership/trigger-labels.ts";
import type { TargetRevisions, Undoing } from "../driver.ts";
import { type Rollout, templateAfterAbort } from "./progress.ts";
import { CLAIMED_STATES, isClaimed, ON_DELETE, ownersStrategy } from "./strategy.ts";
import {
  type InPlaceTarget,
  isHeldOnStable,
  living,
  type Mechanism,
  ownPods,
  ownRevisions,
  type Revision,
  revisionOf,
  runs,
  templateOf,
  type Workload,
} from "./workload.ts";
import { moved, returned, STABLE_REVISION_LABEL, thenRemovals, wasEdited } from "./writes.ts";

/**
 * The target with its owner's updateStrategy, unless that would roll out a template that has not passed. `stable` is
 * what its pods run by now.
 */
function rested(
  mechanism: Mechanism,
  workload: Workload,
  template: Revision["template"],
  guards: boolean,
): InPlaceTarget {
  const { target, stable, strategy } = workload;
  const { mode } = triggerStateOf(target);
  const unreleased = !same(template, stable.template);
  // Under OnDelete a recreated pod gets the template, and under a partition it does not.
  const leaks =
    !mechanism.holds(target, strategy) || (strategy.type === ON_DELETE && isHeldOnStable(mechanism, workload));
  const holds = mode ? unreleased || mode === "pause" : unreleased && guards && leaks;
  const back = returned(workload, template, holds ? mechanism.holding(workload) : undefined);
  const labels = { mode, stable: templateDigest(stable.template), pausedBy: holds ? "trigger" : undefined } as const;
  return mode ? withTriggerState(back, labels) : back;
}

/** Returns the target, and tells its trigger, if it has one, what became of the template that it held. */
export function handBack(rollout: Rollout): Edit[] {
  const { mechanism, release, target } = rollout;
  const mark = markOf(release, "returned");
  const state = markStateOn(target, release.metadata.uid);
  // An unmarked target in the last stage was given back by a hop whose status write was lost.
  if (state === "returned" || (state === undefined && release.status.stage === "unmark"))
    return markedEdit(target, target, mark);
  if (!isAborting(release))
    return markedEdit(
      target,
      rested(mechanism, { ...rollout, stable: rollout.next }, target.spec.template, false),
      mark,
    );
  const template = templateAfterAbort(rollout);
  const back = rested(mechanism, rollout, template, true);
  const taken = release.status.ending?.successor && !isDeleting(release) ? template : templatesOf(release).held;
  const labels = { ...triggerStateOf(back), taken: taken && templateDigest(taken) };
  return markedEdit(target, labels.mode ? withTriggerState(back, labels) : back, mark);
}

export function heldNote(release: Release, object: Target): string | undefined {
  const target = object as InPlaceTarget;
  const { stable, held } = release.status.templates ?? {};
  if (!stable) return undefined;
  if (same(target.spec.template, stable))
    return held && `${nameOf(target)} has stable's template again, so that no new pod gets the rejected one.`;
  return `${nameOf(target)} keeps its old pods, and its updateStrategy holds back a template that has not passed. Put the old or a better template in it and start a new Release, or try again with: ${suggested("resume", release)}`;
}

/** From the marks alone: finishes a promotion, or takes the pods back to stable, and then returns the target. */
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
  const former = ownRevisions(target, found).find((each) => mechanism.hashOf(each) === hash);
  const workload: Workload = {
    ...{ target, now, pods: ownPods(target, found), allBudgets: found.allBudgets ?? [] },
    stable: revisionOf(mechanism, target, found, former ? templateOf(former) : template, hash),
    strategy: ownersStrategy(target),
  };
  const edited = wasEdited(target) === true;
  const promotes = state === "promoted" && !edited;
  const goal = promotes ? revisionOf(mechanism, target, found, template) : workload.stable;
  if (promotes && former && living(workload.pods).some((pod) => runs(goal, pod) && isOverdue(pod, now)))
    return { effects: update(target, swept(target, owner, "reverting")) };
  const held = isHeldOnStable(mechanism, workload);
  // With no status to keep it in, someone's edit is never overwritten, even if that leaves the pods as they are.
  const keeps = promotes || edited || (held && triggerStateOf(target).mode !== undefined);
  const resting = keeps ? template : goal.template;
  const movable = promotes || held || (former && !edited);
  const pods = living(workload.pods);
  // Until stable is current again, a pod that is made under the owner's strategy may get the rejected version.
  const starting =
    pods.length < mechanism.size(target, pods) || pods.some((pod) => !isReady(pod) && !isOverdue(pod, now));
  const early = starting && !promotes && !held && mechanism.heldRevision !== undefined;
  if (movable && !isDeleting(target) && (early || !pods.every((pod) => runs(goal, pod)))) {
    const move = promotes
      ? mechanism.advance(workload, { next: goal, pods: "all" })
      : mechanism.retreat(workload, resting);
    const wanted = moved(workload, move);
    // The label must go on telling an edit from Baton's own template.
    const write = edit(target, edited ? withMetadata(wanted, { labels: target.metadata.labels }) : wanted);
    return { effects: effectsOf(thenRemovals(write, workload, move)), why: move.wait?.why };
  }
  const back = rested(mechanism, { ...workload, stable: goal }, resting, true);
  return { effects: update(target, swept(back, owner, "returned")) };
}

/** The Release's own deadline has gone with it, so the default one counts. */
function isOverdue(pod: Pod, now: Instant): boolean {
  return !isReady(pod) && now >= instant(pod.metadata.creationTimestamp) + progressDeadline({});
}

function swept(target: InPlaceTarget, owner: string, state: MarkState): InPlaceTarget {
  const labels = { ...target.metadata.labels, [HOLD_LABEL]: state, [markLabel(owner)]: `swept.${state}` };
  return withMetadata(target, { labels });
}

/** For a target that an uninstall leaves with Baton's updateStrategy. */
export function heldAdvice(mechanism: Mechanism, object: Target): string | undefined {
  const target = object as InPlaceTarget;
  const owners = ownersStrategy(target);
  if (same(owners, target.spec.updateStrategy) || mechanism.isRolledOut(target) || isClaimed(target)) return undefined;
  return `held on a template that has not passed; apply the one that you want, then set spec.updateStrategy to ${JSON.stringify(owners)}`;
}
