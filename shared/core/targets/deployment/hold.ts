import { diagnose } from "../../kubernetes/diagnosis.ts";
import {
  type Deployment,
  isDeleting,
  nameOf,
  type PodTemplate,
  type ReplicaSet,
  withMetadata,
} from "../../kubernetes/objects.ts";
import { serviceCutOff } from "../../kubernetes/reachability.ts";
import { same } from "../../kubernetes/values.ts";
import type { Effect } from "../../model/decision.ts";
import { hashOf, hasReadyPods, isLive, isObserved, replicaSetsOf, type World } from "../../model/observed.ts";
import { claimOf, isAborting, type Release, templatesOf } from "../../model/release.ts";
import { podsNeeded } from "../../model/settings.ts";
import { type Edit, heldEdit, markOf } from "../../ownership/edits.ts";
import { type Hold, holdOn, isHeldByOther, lastWriter, UNPAUSE_LABEL } from "../../ownership/marks.ts";
import { armingOf, rearmed } from "../../ownership/trigger-labels.ts";
import { canaryServes } from "../../traffic/readiness.ts";
import type { Target } from "../driver.ts";
import { discardRejected, withStableKept } from "./revision-history.ts";

function deployment(world: World): Deployment {
  return world.target as Deployment;
}

function has(world: World, template: unknown): boolean {
  return same(deployment(world).spec.template, template);
}

function currentHold(release: Release, world: World): Hold | undefined {
  return holdOn(deployment(world), release.metadata.uid);
}

function write(release: Release, world: World, hold: Hold, spec: { paused?: true; template?: unknown }): Edit[] {
  const target = deployment(world);
  const { unpauseOn } = claimOf(release);
  const labels = { ...target.metadata.labels, ...(unpauseOn && { [UNPAUSE_LABEL]: unpauseOn }) };
  const changed = { ...target, spec: { ...target.spec, ...(spec as { template?: PodTemplate }) } } as Deployment;
  return heldEdit(target, keepingStable(release, withMetadata(changed, { labels })), markOf(release, hold));
}

function runningTemplate(release: Release): unknown {
  const { stable, next } = templatesOf(release);
  return release.status.ending?.phase === "Succeeded" ? next : stable;
}

function holdsAnother(release: Release, { spec }: Deployment): boolean {
  return spec.paused === true && !same(spec.template, runningTemplate(release));
}

function keepingStable(release: Release, target: Deployment): Deployment {
  return withStableKept(target, holdsAnother(release, target) || armingOf(target).way === "pause");
}

/** The ReplicaSets of the stuck rollout that this Release replaces, for as long as none of their pods is ready. */
function stuckReplicaSets(release: Release, world: World): ReplicaSet[] {
  const { stuckHashes = [] } = claimOf(release);
  const own = replicaSetsOf(world, deployment(world));
  return own.filter((each) => stuckHashes.includes(hashOf(each) ?? "") && !hasReadyPods(each));
}

/** Returns the target, and tells its trigger, if it has one, what became of the template that it held. */
function handBack(release: Release, world: World, spec: { paused?: true }): Edit[] {
  const target = deployment(world);
  const succeeds = release.status.ending?.successor && !isDeleting(release);
  const rejected = isAborting(release) ? templatesOf(release).held : undefined;
  const handover = {
    pausedByRelease: isAborting(release) && claimOf(release).unpauseOn !== undefined,
    stable: runningTemplate(release),
    taken: succeeds ? target.spec.template : rejected,
  };
  return write(release, world, "returned", spec).map(({ before, after }) => ({
    before,
    after: rearmed(after as Deployment, handover),
  }));
}

export const deploymentTarget: Target = {
  hold(release, world) {
    // An undone promotion also gives back the change that the target was holding.
    const { stable, held } = templatesOf(release);
    const undone = held && currentHold(release, world) === "reverting" && has(world, stable);
    return write(release, world, "paused", { paused: true, ...(undone && { template: held }) });
  },

  isIntact(release, world) {
    const target = deployment(world);
    if (isDeleting(target) || isHeldByOther(target, release.metadata.uid)) return false;
    if (isAborting(release) && currentHold(release, world) === "returned") return false;
    const own = replicaSetsOf(world, target);
    const { stableHash, stuckHashes } = claimOf(release);
    const stuck = stuckReplicaSets(release, world);
    const alone =
      own.some((each) => hashOf(each) === stableHash) &&
      !own.some((each) => isLive(each) && hashOf(each) !== stableHash && !stuck.includes(each));
    return (
      alone && (target.spec.paused === true || stuckHashes !== undefined || has(world, templatesOf(release).stable))
    );
  },

  clearRevisions(release, world) {
    const target = deployment(world);
    if (!holdsAnother(release, target) || !this.isIntact(release, world)) return [];
    // Without its stuck ReplicaSet, the paused Deployment gives all its replicas back to stable's.
    const stuck = stuckReplicaSets(release, world).filter(isLive);
    const stable = replicaSetsOf(world, target).find((each) => hashOf(each) === claimOf(release).stableHash);
    return [...stuck.map((object): Effect => ({ verb: "delete", object })), ...discardRejected(world, target, stable)];
  },

  disturbance(release, world) {
    const target = deployment(world);
    const { stable, next, held } = templatesOf(release);
    if (!this.isIntact(release, world)) {
      const reason = `The pods of ${nameOf(target)} were replaced or removed from outside (last written by ${lastWriter(target)}).`;
      return { phase: has(world, stable) ? "Aborted" : "Superseded", reason };
    }
    if (has(world, held ?? stable)) {
      const reason = serviceCutOff(world.allServices ?? [], stable as PodTemplate, next as PodTemplate);
      return reason === undefined ? undefined : { phase: "Aborted", reason };
    }
    const reason = `The template of ${nameOf(target)} was edited by ${lastWriter(target)}.`;
    return { phase: "Superseded", reason, successor: true };
  },

  // A rolling update may stop old pods before any new one is ready, so skipping the steps must not skip this.
  promotionHazard(release, world) {
    const { canary } = world;
    if (!release.status.orders.full || !canary || deployment(world).spec.replicas === 0) return undefined;
    if (canaryServes(release, world) && (canary.status?.availableReplicas ?? 0) > 0) return undefined;
    const cause = diagnose(replicaSetsOf(world, canary), world.canaryPods ?? []);
    return `The steps are skipped, but no pod of the new version is ready${cause ? `: ${cause}` : " yet."}`;
  },

  isPromoted(release, world) {
    const unpausedOnNext = !deployment(world).spec.paused && this.runsNext(release, world);
    return currentHold(release, world) === "promoted" || unpausedOnNext;
  },

  promote(release, world) {
    const change = this.isPromoted(release, world) ? {} : { paused: undefined, template: templatesOf(release).next };
    return write(release, world, "promoted", change);
  },

  runsNext: (release, world) => has(world, templatesOf(release).next),

  revert(release, world) {
    const hold = currentHold(release, world);
    // This abort has given the target back already, in a hop whose status write was lost.
    if (write(release, world, "returned", {}).length === 0) return [];
    // Where the mark does not say whether the promotion was written, the pods do.
    const neverWritten = hold === "paused" && deployment(world).spec.paused;
    const written = hold === "promoted" || (!neverWritten && !this.isIntact(release, world));
    if (written && this.runsNext(release, world)) {
      return write(release, world, "reverting", { paused: undefined, template: templatesOf(release).stable });
    }
    return write(release, world, hold === "paused" || hold === "reverting" ? hold : "open", {});
  },

  abandon: () => [],

  rolloutLag(release, world) {
    const target = deployment(world);
    const desired = target.spec.replicas ?? 0;
    const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = target.status ?? {};
    const replaced = isObserved(target) && updatedReplicas >= desired && replicas === updatedReplicas;
    if (replaced && availableReplicas >= podsNeeded(release.spec, desired)) return undefined;
    // Until then its counts are of the version before.
    if (!isObserved(target)) return { why: `${nameOf(target)} is rolling.`, on: "target" };
    const cause = target.spec.paused ? "someone paused it" : diagnose(replicaSetsOf(world, target), []);
    const counts = `${updatedReplicas} of ${desired} pods updated, ${availableReplicas} ready`;
    return { why: `${nameOf(target)} is rolling (${counts})${cause ? `: ${cause}` : "."}`, on: "target" };
  },

  serves: (_release, world) => (deployment(world).status?.readyReplicas ?? 0) > 0,

  giveBack(release, world) {
    if (currentHold(release, world) === "returned") return write(release, world, "returned", {});
    const { stable, next, held } = templatesOf(release);
    const pausedByBaton = claimOf(release).unpauseOn !== undefined;
    if (isAborting(release)) {
      // It is never unpaused onto a template that has not passed.
      return handBack(release, world, pausedByBaton && has(world, stable) ? { paused: undefined } : {});
    }
    const pausedOnPurpose = !pausedByBaton && !held && release.spec.change !== undefined && has(world, next);
    return handBack(release, world, pausedOnPurpose ? { paused: true } : {});
  },
};
