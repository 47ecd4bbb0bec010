import { isReady } from "../../kubernetes/diagnosis.ts";
import { isDeleting, nameOf } from "../../kubernetes/objects.ts";
import { same } from "../../kubernetes/values.ts";
import type { Target } from "../../model/observed.ts";
import { isAborting, type Release, templatesOf } from "../../model/release.ts";
import { suggested } from "../../model/suggestions.ts";
import { type Edit, markedEdit, markOf } from "../../ownership/edits.ts";
import { markStateOn } from "../../ownership/marks.ts";
import { templateDigest, triggerStateOf, withTriggerState } from "../../ownership/trigger-labels.ts";
import { type Rollout, templateAfterAbort } from "./progress.ts";
import { isClaimed, ON_DELETE, ownersStrategy } from "./strategy.ts";
import {
  type InPlaceTarget,
  isHeldOnStable,
  living,
  type Mechanism,
  type Revision,
  revivesRejected,
  type Workload,
} from "./workload.ts";
import { returned } from "./writes.ts";

/**
 * The target with its owner's updateStrategy, unless that would roll out a template that has not passed. `stable` is
 * what its pods run by now.
 */
export function rested(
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
  // Stable becomes current only once every pod is ready, and until then an unready pod is likely to be deleted by hand.
  const revives =
    guards && !unreleased && revivesRejected(mechanism, workload) && !living(workload.pods).every(isReady);
  const holds = revives || (mode ? unreleased || mode === "pause" : unreleased && guards && leaks);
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

export function heldNote(mechanism: Mechanism, release: Release, object: Target): string | undefined {
  const target = object as InPlaceTarget;
  const { stable, held } = release.status.templates ?? {};
  if (!stable) return undefined;
  const owners = ownersStrategy(target);
  if (same(target.spec.template, stable) && !same(owners, target.spec.updateStrategy) && !triggerStateOf(target).mode)
    return `${nameOf(target)} stays under OnDelete, as its partition would start a pod on the rejected version. Once all pods are ready, set spec.updateStrategy to ${JSON.stringify(owners)}`;
  if (same(target.spec.template, stable))
    return held && `${nameOf(target)} has stable's template again, so that no new pod gets the rejected one.`;
  // An abort that comes before the claim has written anything leaves the owner's rollout as it is.
  const fate = mechanism.holds(target, target.spec.updateStrategy)
    ? "keeps its old pods, and its updateStrategy holds back"
    : "has its own updateStrategy, which rolls out";
  return `${nameOf(target)} ${fate} a template that has not passed. Put the old or a better template in it and start a new Release, or try again with: ${suggested("resume", release)}`;
}

/** For a target that an uninstall leaves with Baton's updateStrategy. */
export function heldAdvice(mechanism: Mechanism, object: Target): string | undefined {
  const target = object as InPlaceTarget;
  const owners = ownersStrategy(target);
  if (same(owners, target.spec.updateStrategy) || mechanism.isRolledOut(target) || isClaimed(target)) return undefined;
  return `held on a template that has not passed; apply the one that you want, then set spec.updateStrategy to ${JSON.stringify(owners)}`;
}
