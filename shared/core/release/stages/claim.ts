import { BadInput } from "../../../contract/problems.ts";
import type { Templates } from "../../../contract/release-status.ts";
import { serviceNamed } from "../../kubernetes/endpoints.ts";
import { nameOf } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { act, after, type Decision, enter, wait } from "../../model/decision.ts";
import { ENGINE_VERSION, needsThisEngine } from "../../model/engine-version.ts";
import type { Precedents, Preflight, ValidClaim } from "../../model/preflight.ts";
import { describeTarget, type Release, withStatus } from "../../model/release.ts";
import { markOwners } from "../../ownership/marks.ts";
import { driverOf } from "../../targets/index.ts";
import { checkRollbackBase } from "../commands/rollback.ts";
import { endingOfCopy, originalOf } from "../copies.ts";
import { isOverdue, waitOrAbort, waitOrStall } from "../deadline.ts";
import { syncFronts } from "../fronts.ts";
import { cleanUp, deadOwners } from "../leftovers.ts";
import { pauseMessage, syncPauses } from "../pauses.ts";
import { settleConflict } from "../preflight/conflicts.ts";
import { validateClaim } from "../preflight/validate.ts";
import { prunedOriginal } from "../pruning.ts";
import { withHistoryEntry } from "../status/history.ts";
import { finishUnclaimed } from "../transitions.ts";
import { versionDigest } from "../versions.ts";
import type { Input, InvalidRelease } from "./stage.ts";

/** Ends a Release that is a copy of one that has had its turn, also where today's policy or cluster would refuse it. */
export function endCopy(release: Release, { preflight }: Input, now: Instant): Decision | undefined {
  const found = preflight as Precedents;
  const { releases, target } = found;
  const pruned = release.status.attempt === 1 ? prunedOriginal(release, releases) : undefined;
  const original = originalOf(release) ?? pruned;
  if (!original) return undefined;
  const running = target && (driverOf(release).runningVersion(target, found) as Templates["next"]);
  const runs = running !== undefined && original.shipped === versionDigest(release, running);
  const replaced = original.phase === "Succeeded" && !runs ? {} : undefined;
  const templates = runs ? { stable: running, next: running } : undefined;
  return finishUnclaimed(withStatus(release, { replaced, templates }), endingOfCopy(release, original, runs), now);
}

/** Decides whether the Release may have its target, and records all that it will touch. Nothing is marked yet. */
export function claimTarget(current: Release, input: Input, now: Instant): Decision {
  const preflight = input.preflight as Preflight | InvalidRelease;
  const fail = (reason: string): Decision => finishUnclaimed(current, { phase: "Failed", reason }, now);
  if ("problem" in preflight) return fail(preflight.problem);
  try {
    checkRollbackBase(current, preflight.target);
    const release = syncPauses(current, now);
    // Validated first, so that a bad Release never supersedes a good one.
    const valid = validateClaim(release, preflight, release.status.attempt);
    const paused = pauseMessage(release);
    if (paused) return wait(release, paused);
    return (
      settleConflict(release, preflight.releases, now) ??
      awaitOwners(release, preflight, valid, now) ??
      prepareTarget(release, preflight) ??
      recordClaim(release, preflight, valid, now)
    );
  } catch (error) {
    if (error instanceof BadInput) return fail(error.message);
    throw error;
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
  const { effects, again, why } = cleanUp(dead, preflight.leftovers, now);
  const message = `Cleaning up what an earlier Release left on ${nameOf(taken)}.`;
  // Pods that cannot go back wait for a person, and the sweep has no status in which to call for one.
  const waiting = why ? waitOrStall(release, { why: `${message} ${why}` }, now) : wait(release, message);
  return after(effects, again ? { ...waiting, next: "now" } : waiting);
}

/** The claim counts on the target's stamps being noted, and on its Services reaching both versions. */
function prepareTarget(release: Release, { target, changed, replicaSets, services }: Preflight): Decision | undefined {
  if (!target || !changed) return undefined;
  const effects = [
    ...(driverOf(release).pods?.noteStamps?.(target, changed, release.spec.change?.patch) ?? []),
    ...syncFronts({ target, replicaSets }, services),
  ];
  return effects.length > 0 ? act(release, effects) : undefined;
}

function recordClaim(release: Release, preflight: Preflight, valid: ValidClaim, now: Instant): Decision {
  const { target } = preflight;
  const rollout = target && driverOf(release).pods?.ownRollout(target, preflight, isOverdue(release, now));
  // A rollout that is getting somewhere is waited for, however long it takes.
  if (rollout && !rollout.stuck)
    return (rollout.stopped ? waitOrAbort : waitOrStall)(release, { why: rollout.why }, now);
  const { claim, templates, warnings, found, identical, nothingToDo } = valid;
  const { attempt, epoch, orders, resolution } = release.status;
  const noted = withHistoryEntry(release, { type: "attempt", at: iso(now), attempt, found });
  if (nothingToDo) {
    const reason = `${describeTarget(release)} already runs this version.`;
    return finishUnclaimed(withStatus(noted, { templates }), { phase: "Succeeded", reason }, now);
  }
  const claimed = withStatus(noted, {
    claim: { ...claim, releaseUid: release.metadata.uid, skipSteps: identical || undefined },
    minEngine: needsThisEngine(release.spec, claim) ? ENGINE_VERSION : release.status.minEngine,
    templates,
    warnings: warnings.length > 0 ? warnings.slice(0, 10) : undefined,
    epoch: epoch + 1,
    // A full PROMOTE may have come before the policy was known.
    orders: resolution?.enforced ? { ...orders, full: undefined } : orders,
  });
  return enter(claimed, "mark", `Claiming ${describeTarget(release)}.`, now);
}
