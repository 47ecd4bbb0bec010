import { BadInput } from "../../../contract/problems.ts";
import type { Templates } from "../../../contract/release-status.ts";
import { isDeleting, isDeployment, nameOf } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { act, after, type Decision, enter, wait } from "../../model/decision.ts";
import { ENGINE_VERSION } from "../../model/engine-version.ts";
import { hashOf, type Observed, replicaSetsOf, serviceNamed, targetDeployment } from "../../model/observed.ts";
import { pauseMessage, syncPauses } from "../../model/pauses.ts";
import type { Preflight } from "../../model/preflight.ts";
import { claimOf, describeTarget, type Release, withStatus } from "../../model/release.ts";
import { canaryDeployment } from "../../ownership/copies.ts";
import { type Edit, edit, effectsOf, markOf } from "../../ownership/edits.ts";
import { marked, markOn, markOwners } from "../../ownership/marks.ts";
import { hasStopped, isStuck, stableReplicaSet, templateOf, unsettled } from "../../targets/deployment/stable.ts";
import { targetOf } from "../../targets/index.ts";
import { converge } from "../../traffic/converge.ts";
import type { ValidClaim } from "../../traffic/preflight.ts";
import { checkRollbackBase } from "../commands/rollback.ts";
import { endingOfCopy, originalOf, versionDigest } from "../copies.ts";
import { isOverdue, waitOrAbort, waitOrStall } from "../deadline.ts";
import { missingPart, takenPart, targetLoss } from "../interruptions.ts";
import { cleanUp, deadOwners } from "../leftovers.ts";
import { settleConflict } from "../preflight/conflicts.ts";
import { validateClaim } from "../preflight/validate.ts";
import { prunedOriginal } from "../pruning.ts";
import { withHistoryEntry } from "../status/history.ts";
import { abort, abortIfDeleted, beginAbort, finish, nextStep } from "../transitions.ts";

/** Ends a Release that is a copy of one that has had its turn. */
export function endCopy(release: Release, found: Precedents, now: Instant): Decision | undefined {
  const pruned = release.status.attempt === 1 ? prunedOriginal(release, found.releases) : undefined;
  const original = originalOf(release) ?? pruned;
  if (!original || isDeleting(release)) return undefined;
  const running = runningVersion(found);
  const runs = running !== undefined && original.shipped === versionDigest(running);
  const ending = { ...endingOfCopy(release, original, runs), at: iso(now) };
  const replaced = original.phase === "Succeeded" && !runs ? {} : undefined;
  const templates = runs ? { stable: running, next: running } : undefined;
  return finish(withStatus(release, { replaced, templates }), ending, ending.reason, now);
}

/** What tells whether a Release is a copy, and whether the version that its original shipped still runs. */
export type Precedents = Pick<Preflight, "releases" | "target" | "replicaSets">;

function runningVersion(found: Precedents): Templates["next"] | undefined {
  const { target } = found;
  if (!target || !isDeployment(target)) return target?.spec;
  const stable = stableReplicaSet(found, target);
  return stable && templateOf(stable);
}

/** Decides whether the Release may have its target, and records all that it will touch. Nothing is marked yet. */
export function claimTarget(current: Release, preflight: Preflight | BadInput, now: Instant): Decision {
  const deleted = abortIfDeleted(current, now);
  if (deleted) return deleted;
  try {
    if (preflight instanceof BadInput) throw preflight;
    const ended = endCopy(current, preflight, now);
    if (ended) return ended;
    checkRollbackBase(current, preflight.target);
    const release = syncPauses(current, now);
    // Assessed first, so that a bad Release never supersedes a good one.
    const valid = validateClaim(release, preflight, release.status.attempt);
    const held = pauseMessage(release);
    if (held) return wait(release, held);
    return (
      settleConflict(release, preflight.releases, now) ??
      awaitOwners(release, preflight, valid, now) ??
      recordClaim(release, preflight, valid, now)
    );
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    return finish(current, { phase: "Failed", reason: error.message, at: iso(now) }, error.message, now);
  }
}

/** Waits for a live owner of a mark, and cleans up after a dead one. */
function awaitOwners(
  release: Release,
  preflight: Preflight,
  { claim }: ValidClaim,
  now: Instant,
): Decision | undefined {
  const names = [...claim.services, claim.previewService, claim.backends?.stable];
  const needed = [preflight.target, ...names.map((name) => serviceNamed(preflight, name))].filter(
    (each) => each !== undefined,
  );
  const taken = needed.find((object) => markOwners(object).length > 0);
  if (!taken) return undefined;
  const [dead] = deadOwners([taken], preflight.releases);
  if (!dead) return wait(release, `Waiting for another Release to let go of ${nameOf(taken)}.`);
  const { effects, again } = cleanUp(dead, preflight.leftovers, now);
  const waiting = wait(release, `Cleaning up what an earlier Release left on ${nameOf(taken)}.`);
  return after(effects, again ? act({ ...release, status: waiting.status }, []) : waiting);
}

function recordClaim(release: Release, preflight: Preflight, valid: ValidClaim, now: Instant): Decision {
  const target = targetDeployment(preflight);
  const why = target && unsettled(preflight, target);
  if (target && why && !isStuck(preflight, target, isOverdue(release, now))) {
    // A rollout that is getting somewhere is waited for, however long it takes.
    return (hasStopped(target) ? waitOrAbort : waitOrStall)(release, { why }, now);
  }
  const { claim, templates, warnings, found, identical, nothingToDo } = valid;
  const { attempt, epoch, orders, resolution } = release.status;
  const noted = withHistoryEntry(release, { type: "attempt", at: iso(now), attempt, found });
  if (nothingToDo) {
    const reason = `${describeTarget(release)} already runs this version.`;
    return finish(withStatus(noted, { templates }), { phase: "Succeeded", reason, at: iso(now) }, reason, now);
  }
  const claimed = withStatus(noted, {
    claim: { ...claim, releaseUid: release.metadata.uid, skipSteps: identical || undefined },
    minEngine: claim.stuckHashes ? ENGINE_VERSION : release.status.minEngine,
    templates,
    warnings: warnings.length > 0 ? warnings.slice(0, 10) : undefined,
    epoch: epoch + 1,
    // A full PROMOTE may have come before the policy was known.
    orders: resolution?.enforced ? { ...orders, full: undefined } : orders,
  });
  return enter(claimed, "mark", `Claiming ${describeTarget(release)}.`, now);
}

/** Pauses the target, marks all that later hops will change, and makes the canary at 0 replicas. */
export function markClaim(current: Release, observed: Observed, now: Instant): Decision {
  const deleted = abortIfDeleted(current, now);
  if (deleted) return deleted;
  const release = syncPauses(current, now);
  const target = targetOf(release);
  const cause = targetLoss(release, observed) ?? target.disturbance(release, observed);
  if (!hasMarked(release, observed) && (cause || pausedMeanwhile(release, observed))) {
    const unclaimed = withStatus(release, { claim: undefined });
    return enter(unclaimed, "claim", "The target changed before it was claimed.", now);
  }
  if (cause) return beginAbort(release, cause, now);
  const missing = missingPart(release, observed);
  if (missing) return abort(release, missing, now);
  const taken = takenPart(release, observed);
  if (taken) return waitOrAbort(release, { why: taken }, now);
  // The target comes first: its resourceVersion settles which of two racing Releases has it.
  const edits = [
    ...target.hold(release, observed),
    ...converge(release, observed, { split: "keep", pin: "open", preview: "open", replicas: 0, canaryService: "keep" }),
    ...createCanary(release, observed),
  ];
  if (edits.length > 0) return act(release, effectsOf(edits));
  return after(target.clearRevisions(release, observed), awaitCanaryHash(release, observed, now));
}

/** A claim that has left a mark anywhere cannot simply be dropped. */
function hasMarked({ metadata }: Release, { target, canary, services, route }: Observed): boolean {
  return [target, canary, ...services, route?.object].some((object) => object && markOn(object, metadata.uid));
}

/** Whether someone paused or unpaused the target since the claim noted which it was. */
function pausedMeanwhile(release: Release, observed: Observed): boolean {
  const target = targetDeployment(observed);
  return target !== undefined && (target.spec.paused ?? false) === (claimOf(release).unpauseOn !== undefined);
}

function createCanary(release: Release, observed: Observed): Edit[] {
  const name = claimOf(release).canary;
  const target = targetDeployment(observed);
  if (!name || !target || observed.canary) return [];
  return edit(undefined, marked(canaryDeployment(release, target, name), markOf(release, "copy", "0")));
}

/** The hash is read from the canary's ReplicaSet, since computing it would only guess at Kubernetes' own. */
function awaitCanaryHash(release: Release, observed: Observed, now: Instant): Decision {
  const claim = claimOf(release);
  const [replicaSet] = replicaSetsOf(observed, observed.canary);
  if (claim.canary && !replicaSet) {
    return waitOrAbort(release, { why: "Waiting for the canary's ReplicaSet.", on: "replicaSets" }, now);
  }
  const canaryHash = replicaSet && hashOf(replicaSet);
  const ready = withStatus(release, {
    claim: { ...claim, marked: true, stuckHashes: undefined, canaryHash, canaryReplicaSet: replicaSet?.metadata.name },
  });
  if (claim.backends || pauseMessage(ready)) return enter(ready, "prepare", "Preparing the route.", now);
  return nextStep(ready, now);
}
