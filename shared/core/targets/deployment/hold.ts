import { diagnose } from "../../kubernetes/diagnosis.ts";
import { serviceNamed } from "../../kubernetes/endpoints.ts";
import {
  type Deployment,
  isDeleting,
  nameOf,
  type PodTemplate,
  type ReplicaSet,
  withMetadata,
} from "../../kubernetes/objects.ts";
import { serviceCutOff } from "../../kubernetes/reachability.ts";
import { pinned } from "../../kubernetes/selectors.ts";
import { digest, pick, same } from "../../kubernetes/values.ts";
import { hashOf, hasReadyPods, isLive, isObserved, replicaSetsOf } from "../../kubernetes/workloads.ts";
import type { Effect } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, describeTarget, isAborting, isPromoting, type Release, templatesOf } from "../../model/release.ts";
import { podsNeeded } from "../../model/settings.ts";
import { suggested } from "../../model/suggestions.ts";
import { type Edit, markedEdit, markOf } from "../../ownership/edits.ts";
import {
  HOLD_LABEL,
  isMarkedByOther,
  lastWriter,
  type MarkState,
  markStateOn,
  UNPAUSE_LABEL,
} from "../../ownership/marks.ts";
import { triggerStateOf } from "../../ownership/trigger-labels.ts";
import type { HoldDriver } from "../driver.ts";
import { deploymentCanary } from "./canary.ts";
import { adoptable, adoption, deleteTwins, endpointsWait, fenceCanarySet, isHandedOver } from "./hand-over.ts";
import { discardRejected, withStableKept } from "./revision-history.ts";
import { heldTemplate, templateOf } from "./templates.ts";
import { mayBeUnpaused, rearmed, withPause } from "./trigger.ts";

function deployment(observed: Observed): Deployment {
  return observed.target as Deployment;
}

function has(observed: Observed, template: unknown): boolean {
  return same(heldTemplate(deployment(observed)), template);
}

function markState(release: Release, observed: Observed): MarkState | undefined {
  return markStateOn(deployment(observed), release.metadata.uid);
}

function write(
  release: Release,
  observed: Observed,
  hold: MarkState,
  spec: { paused?: true; template?: unknown },
): Edit[] {
  const target = deployment(observed);
  // If the Release goes in the middle of a hand-over, the sweep finishes it, or lets its owner's return to stable roll.
  const passed = [claimOf(release).unpauseOn, hold === "adopting" && digest(templatesOf(release).next)];
  const unpauseOn = passed.filter(Boolean).join(".");
  const others = pick(target.metadata.labels, (key) => key !== UNPAUSE_LABEL);
  const labels = { ...others, ...(unpauseOn && { [UNPAUSE_LABEL]: unpauseOn }) };
  const template = !spec.template || has(observed, spec.template) ? target.spec.template : spec.template;
  const changed = { ...target, spec: { ...target.spec, ...spec, template } } as Deployment;
  const wanted = withMetadata(changed, { labels });
  const mark = markOf(release, hold);
  // An apply that only puts `revisionHistoryLimit: 0` back has undone nothing that a step depends on.
  const quiet = markedEdit(target, wanted, mark).length === 0;
  return markedEdit(target, keepingStable(release, wanted), mark).map((each) => ({ ...each, quiet }));
}

function runningTemplate(release: Release): unknown {
  const { stable, next } = templatesOf(release);
  return release.status.ending?.phase === "Succeeded" ? next : stable;
}

function holdsAnother(release: Release, target: Deployment): boolean {
  return target.spec.paused === true && !same(heldTemplate(target), runningTemplate(release));
}

function keepingStable(release: Release, target: Deployment): Deployment {
  return withStableKept(target, holdsAnother(release, target) || triggerStateOf(target).mode === "pause");
}

/** The ReplicaSets of the stuck rollout that this Release replaces, for as long as none of their pods is ready. */
function stuckReplicaSets(release: Release, observed: Observed): ReplicaSet[] {
  const { stuckHashes = [] } = claimOf(release);
  const own = replicaSetsOf(observed, deployment(observed));
  return own.filter((each) => stuckHashes.includes(hashOf(each) ?? "") && !hasReadyPods(each));
}

function discards(release: Release, observed: Observed, target: Deployment): Effect[] {
  const stable = replicaSetsOf(observed, target).find((each) => hashOf(each) === claimOf(release).stableHash);
  return discardRejected(observed, target, stable);
}

/** Returns the target, and tells its trigger, if it has one, what became of the template that it held. */
function handBack(release: Release, observed: Observed, spec: { paused?: true }): Edit[] {
  const target = deployment(observed);
  const succeeds = release.status.ending?.successor && !isDeleting(release);
  const rejected = isAborting(release) ? templatesOf(release).held : undefined;
  const handover = {
    pausedByRelease: isAborting(release) && claimOf(release).unpauseOn !== undefined,
    stable: runningTemplate(release),
    taken: succeeds ? heldTemplate(target) : rejected,
  };
  return write(release, observed, "returned", spec).map(({ before, after }) => ({
    before,
    after: rearmed(after as Deployment, handover),
  }));
}

/** Whether the target has been let roll to the new template. */
function isReleased(release: Release, observed: Observed): boolean {
  const unpausedOnNext = !deployment(observed).spec.paused && has(observed, templatesOf(release).next);
  return markState(release, observed) === "promoted" || unpausedOnNext;
}

/** Undoes what a promotion wrote to the target. */
function revertTarget(release: Release, observed: Observed): Edit[] {
  const hold = markState(release, observed);
  const { stable, next, held = stable } = templatesOf(release);
  const { paused } = deployment(observed).spec;
  const adopted = isHandedOver(release, observed);
  const unmarkedAdoption = hold === undefined && claimOf(release).handOver && !release.status.ending?.successor;
  const started = replicaSetsOf(observed, deployment(observed)).some(
    (each) => isLive(each) && same(templateOf(each, deployment(observed)), next),
  );
  // Where the mark does not say whether the promotion was written, the pods do.
  const neverWritten = paused && !adopted && (hold === "paused" || !started);
  const written = hold === "promoted" || adopted || (!neverWritten && !deploymentHold.isIntact(release, observed));
  // One write, since a paused Deployment with the old template may stop the new pods before it has old ones.
  if (written && (has(observed, next) || (adopted && hold === "adopting" && has(observed, stable))))
    return write(release, observed, "reverting", { paused: undefined, template: stable });
  if (neverWritten && (hold === "adopting" || unmarkedAdoption) && has(observed, next))
    return write(release, observed, "paused", { template: held });
  return write(release, observed, hold === "paused" || hold === "reverting" ? hold : "open", {});
}

export const deploymentHold: HoldDriver = {
  hold(release, observed) {
    // An undone promotion also gives back the change that the target was holding.
    const { stable, held } = templatesOf(release);
    const undone = held && markState(release, observed) === "reverting" && has(observed, stable);
    const edits = write(release, observed, "paused", { paused: true, ...(undone && { template: held }) });
    // Its ReplicaSet goes first, or a target that is scaled up from 0 in between would start it.
    const rejected = undone ? edits.flatMap(({ after }) => discards(release, observed, after as Deployment)) : [];
    return [...rejected.map(({ object }): Edit => ({ after: object, removal: "discard" })), ...edits];
  },

  isIntact(release, observed) {
    const target = deployment(observed);
    if (isDeleting(target) || isMarkedByOther(target, release.metadata.uid)) return false;
    if (isAborting(release) && markState(release, observed) === "returned") return false;
    const own = replicaSetsOf(observed, target);
    const { stableHash, stuckHashes } = claimOf(release);
    const stuck = stuckReplicaSets(release, observed);
    const alone =
      own.some((each) => hashOf(each) === stableHash) &&
      !own.some((each) => isLive(each) && hashOf(each) !== stableHash && !stuck.includes(each));
    return (
      alone && (target.spec.paused === true || stuckHashes !== undefined || has(observed, templatesOf(release).stable))
    );
  },

  // Someone paused or unpaused the target after the claim had noted which it was.
  isClaimOutdated: (release, observed) =>
    (deployment(observed).spec.paused ?? false) === (claimOf(release).unpauseOn !== undefined),

  disturbance(release, observed) {
    const target = deployment(observed);
    const { stable, next, held } = templatesOf(release);
    if (!this.isIntact(release, observed)) {
      const reason = `The pods of ${nameOf(target)} were replaced or removed from outside (last written by ${lastWriter(target)}).`;
      return { phase: has(observed, stable) ? "Aborted" : "Superseded", reason };
    }
    if (has(observed, held ?? stable)) {
      const reason = serviceCutOff(observed.allServices ?? [], stable as PodTemplate, next as PodTemplate);
      return reason === undefined ? undefined : { phase: "Aborted", reason };
    }
    const reason = `The template of ${nameOf(target)} was edited by ${lastWriter(target)}.`;
    return { phase: "Superseded", reason, successor: true };
  },

  routing(release, observed, backends) {
    const original = serviceNamed(observed, backends.stable);
    // The target stops the pods that it was handed as soon as it rolls back, while a proxy may still use the old split.
    const hash = isAborting(release) && isHandedOver(release, observed) ? undefined : claimOf(release).canaryHash;
    return { backends, copy: original && { original, spec: pinned(original, hash).spec } };
  },

  watchedServices: (release) =>
    isPromoting(release) && claimOf(release).handOver ? [claimOf(release).backends?.stable] : [],

  // A rolling update may stop old pods before any new one is ready, so skipping the steps must not skip this.
  promotionHazard(release, observed, canaryServes) {
    const { stable, canary } = deploymentCanary.sides(release, observed);
    if (!release.status.orders.full || !canary || stable?.desired === 0 || (canaryServes && canary.available > 0))
      return undefined;
    const cause = deploymentCanary.diagnoseCanary(observed);
    return `The steps are skipped, but no pod of the new version is ready${cause ? `: ${cause}` : " yet."}`;
  },

  isPromoted: (release, observed) =>
    isReleased(release, observed) || markState(release, observed) === "adopting" || isHandedOver(release, observed),

  beforePromotion: deleteTwins,

  promote(release, observed) {
    if (isReleased(release, observed))
      return [...fenceCanarySet(release, observed), ...write(release, observed, "promoted", {})];
    const template = templatesOf(release).next;
    const unpause = write(release, observed, "promoted", { paused: undefined, template });
    if (isHandedOver(release, observed))
      return unpause.map((each) => ({ ...each, rebases: markState(release, observed) === "adopting" }));
    const set = adoptable(release, observed);
    if (!set) return [...fenceCanarySet(release, observed), ...unpause];
    if (endpointsWait(release, observed)) return [];
    const target = deployment(observed);
    const announce = write(release, observed, "adopting", { paused: true, template });
    // A controller that met the ReplicaSet before the template would take it for an old one, and empty it.
    return announce.length === 0 && isObserved(target) ? adoption(release, set, target) : announce;
  },

  runsNext: (release, observed) => has(observed, templatesOf(release).next),

  revert(release, observed) {
    // This abort has given the target back already, in a hop whose status write was lost.
    if (write(release, observed, "returned", {}).length === 0) return [];
    return [...fenceCanarySet(release, observed), ...revertTarget(release, observed)];
  },

  abandon: fenceCanarySet,

  rolloutWait(release, observed) {
    const target = deployment(observed);
    if (isPromoting(release) && !isReleased(release, observed)) {
      const why = `Waiting for Kubernetes to take in the new template of ${nameOf(target)}.`;
      return endpointsWait(release, observed) ?? { why, on: "target" };
    }
    const desired = target.spec.replicas ?? 0;
    const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = target.status ?? {};
    const replaced = isObserved(target) && updatedReplicas >= desired && replicas === updatedReplicas;
    if (replaced && availableReplicas >= podsNeeded(release.spec, desired)) return undefined;
    // Until then its counts are of the version before.
    if (!isObserved(target)) return { why: `${nameOf(target)} is rolling.`, on: "target" };
    const cause = target.spec.paused ? "someone paused it" : diagnose(replicaSetsOf(observed, target), []);
    const counts = `${updatedReplicas} of ${desired} pods updated, ${availableReplicas} ready`;
    return { why: `${nameOf(target)} is rolling (${counts})${cause ? `: ${cause}` : "."}`, on: "target" };
  },

  serves: (_release, observed) => (deployment(observed).status?.readyReplicas ?? 0) > 0,

  giveBack(release, observed) {
    if (markState(release, observed) === "returned") return write(release, observed, "returned", {});
    const { stable, next, held } = templatesOf(release);
    const pausedByBaton = claimOf(release).unpauseOn !== undefined;
    if (isAborting(release)) {
      // It is never unpaused onto a template that has not passed.
      return handBack(release, observed, pausedByBaton && has(observed, stable) ? { paused: undefined } : {});
    }
    const pausedOnPurpose = !pausedByBaton && !held && release.spec.change !== undefined && has(observed, next);
    return handBack(release, observed, pausedOnPurpose ? { paused: true } : {});
  },

  heldNote(release, target: Deployment) {
    if (!target.spec.paused || same(heldTemplate(target), release.status.templates?.stable)) return undefined;
    return `${describeTarget(release)} stays paused on its old pods and still holds the rejected template. Put the old or a better template in it and start a new Release, or try again with: ${suggested("resume", release)}`;
  },

  giveBackLeftover(target: Deployment) {
    const { labels = {} } = target.metadata;
    const held = labels[HOLD_LABEL] === "paused" || labels[HOLD_LABEL] === "adopting";
    if (!held || !mayBeUnpaused(target)) return target;
    const returned = withPause(withMetadata(target, { labels: { ...labels, [HOLD_LABEL]: "returned" } }), false);
    return withStableKept(returned, triggerStateOf(target).mode === "pause");
  },
};

export function clearRevisions(release: Release, observed: Observed): Effect[] {
  const target = deployment(observed);
  if (!holdsAnother(release, target) || !deploymentHold.isIntact(release, observed)) return [];
  // Without its stuck ReplicaSet, the paused Deployment gives all its replicas back to stable's.
  const stuck = stuckReplicaSets(release, observed).filter(isLive);
  return [...stuck.map((object): Effect => ({ verb: "delete", object })), ...discards(release, observed, target)];
}
