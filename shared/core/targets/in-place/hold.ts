import { diagnose } from "../../kubernetes/diagnosis.ts";
import { serviceNamed } from "../../kubernetes/endpoints.ts";
import { CONTROLLER_HASH_LABEL, nameOf, type PodTemplate } from "../../kubernetes/objects.ts";
import { serviceCutOff } from "../../kubernetes/reachability.ts";
import { pinned } from "../../kubernetes/selectors.ts";
import { digest, same } from "../../kubernetes/values.ts";
import type { WaitReason } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, isAborting, type Release, templatesOf } from "../../model/release.ts";
import { podsNeeded, progressDeadline } from "../../model/settings.ts";
import { type Edit, markedEdit, markOf } from "../../ownership/edits.ts";
import { lastWriter, type MarkState, markOwners, markStateOn } from "../../ownership/marks.ts";
import { triggerStateOf } from "../../ownership/trigger-labels.ts";
import type { HoldDriver } from "../driver.ts";
import { unavailableWait } from "./disruptions.ts";
import { handBack, heldNote } from "./hand-back.ts";
import {
  availableOn,
  backward,
  forward,
  podsOn,
  type Rollout,
  rolloutOf,
  templateAfterAbort,
  waitOf,
  withCounts,
} from "./progress.ts";
import { workloadAsFound } from "./stable.ts";
import {
  expectsPod,
  isHeldOnStable,
  isStarting,
  living,
  type Mechanism,
  type Move,
  revivesRejected,
  runs,
} from "./workload.ts";
import { moved, thenRemovals, wasEdited } from "./writes.ts";

function markState({ target, release }: Rollout): MarkState | undefined {
  return markStateOn(target, release.metadata.uid);
}

/** The mark changes with all that Baton writes, so that only another writer's difference counts as drift. */
function write(rollout: Rollout, move: Move, state: MarkState, pods = 0): Edit[] {
  const mark = markOf(rollout.release, state, `${pods}-${digest([move.template, move.updateStrategy])}`);
  return thenRemovals(markedEdit(rollout.target, moved(rollout, move), mark), rollout, move);
}

export function scaleTo(rollout: Rollout, wanted: number): Edit[] {
  const { leastWeight = 0 } = claimOf(rollout.release);
  const pods = Math.min(Math.max(wanted, Math.ceil((leastWeight * rollout.size) / 100)), rollout.size);
  return write(rollout, forward(rollout, pods), "paused", pods);
}

/** A promotion goes on for as long as it takes, so one that skips the steps first needs one good pod. */
export function promotionHazard(rollout: Rollout): string | undefined {
  const { release, next, size } = rollout;
  const proven = markState(rollout) === "promoted" || size === 0 || availableOn(rollout, next) > 0;
  if (proven || !release.status.orders.full || claimOf(release).skipSteps) return undefined;
  const cause = diagnose([], podsOn(rollout, next)) ?? forward(rollout).wait?.why;
  return `The steps are skipped, but no pod of the new version is ready${cause ? `: ${cause}` : " yet."}`;
}

function disturbance({ target, release, observed }: Rollout): ReturnType<HoldDriver["disturbance"]> {
  const { stable, next, held } = templatesOf(release);
  const { template } = target.spec;
  const found = held ?? stable;
  const expected = claimOf(release).marked ? [stable, next, found] : [found];
  if (!(wasEdited(target) ?? !expected.some((each) => same(each, template))) || same(template, next)) {
    const reason = serviceCutOff(observed.allServices ?? [], stable as PodTemplate, next as PodTemplate);
    return reason === undefined ? undefined : { phase: "Aborted", reason };
  }
  const subject = `The template of ${nameOf(target)}`;
  return same(template, stable) || same(template, found)
    ? { phase: "Aborted", reason: `${subject} was put back by ${lastWriter(target)}.` }
    : { phase: "Superseded", reason: `${subject} was edited by ${lastWriter(target)}.`, successor: true };
}

/** Under OnDelete, pods that are recreated get a held template with no change to the target. */
function isClaimOutdated({ mechanism, release, target, observed }: Rollout): boolean {
  return workloadAsFound(mechanism, target, observed).stable.hashes[0] !== claimOf(release).stableHash;
}

/** Admission keeps Baton's updateStrategy through a write that wipes the marks. */
export function hasLostMark(rollout: Rollout): boolean {
  const { release, target, stable, next, strategy } = rollout;
  if (templatesOf(release).edited) return true;
  const unowned = markOwners(target).length === 0 && !triggerStateOf(target).mode;
  const unedited = [stable, next].some(({ template }) => same(template, target.spec.template));
  return unowned && unedited && !same(strategy, target.spec.updateStrategy) && !isClaimOutdated(rollout);
}

function rolloutWait(rollout: Rollout): WaitReason | undefined {
  const { release, size, pods } = rollout;
  const aborting = isAborting(release);
  const revision = aborting ? rollout.stable : rollout.next;
  const replacing = waitOf(rollout, aborting ? backward(rollout) : forward(rollout, "all"), revision, size);
  if (replacing || availableOn(rollout, revision) >= podsNeeded(release.spec, size)) return replacing;
  return withCounts(rollout, unavailableWait(rollout, pods), revision, size);
}

/** Every pod has stable, and any that is missing will get it too. With all of them ready, the rest is worth waiting for. */
function isBack(rollout: Rollout): boolean {
  const { mechanism, stable, size } = rollout;
  const pods = living(rollout.pods);
  const safe = isHeldOnStable(mechanism, rollout) || same(templateAfterAbort(rollout), stable.template);
  const finishing = availableOn(rollout, stable) >= size;
  const deadline = progressDeadline(rollout.release.spec);
  if (revivesRejected(mechanism, rollout) && isStarting(mechanism, rollout, deadline)) return false;
  return !finishing && pods.every((pod) => runs(stable, pod)) && (safe || !expectsPod(mechanism, rollout, deadline));
}

export function inPlaceHold(mechanism: Mechanism): HoldDriver {
  const withRollout =
    <Result>(decide: (rollout: Rollout) => Result) =>
    (release: Release, observed: Observed): Result =>
      decide(rolloutOf(mechanism, release, observed));
  const isReturned = (rollout: Rollout): boolean => markState(rollout) === "returned";
  return {
    // From the first step on, the write that sizes the canary holds the target too.
    hold: withRollout((rollout) =>
      claimOf(rollout.release).marked ? [] : scaleTo(rollout, podsOn(rollout, rollout.next).length),
    ),

    // Stable has fewer pods than it had, so an abort never pins all the traffic to it.
    isIntact: () => false,

    isClaimOutdated: withRollout(isClaimOutdated),
    disturbance: withRollout(disturbance),

    routing(release, observed, backends) {
      const original = serviceNamed(observed, backends.stable);
      // A route needs its Service from the start, even if the new version has no revision yet.
      const { canaryHash = claimOf(release).backends && "none" } = claimOf(release);
      const spec = original && canaryHash && pinned(original, canaryHash, CONTROLLER_HASH_LABEL).spec;
      return { backends, copy: spec ? { original, spec } : undefined };
    },

    watchedServices: (release) => claimOf(release).services,
    promotionHazard: withRollout(promotionHazard),
    isPromoted: withRollout((rollout) => markState(rollout) === "promoted"),
    promote: withRollout((rollout) => write(rollout, forward(rollout, "all"), "promoted")),
    runsNext: withRollout(({ target, next }) => same(target.spec.template, next.template)),

    revert: withRollout((rollout) => {
      // This abort has given the target back already, in a hop whose status write was lost.
      if (isReturned(rollout) && handBack(rollout).length === 0) return [];
      return write(rollout, backward(rollout), "reverting");
    }),

    rolloutWait: withRollout((rollout) =>
      isAborting(rollout.release) && isReturned(rollout) ? undefined : rolloutWait(rollout),
    ),

    serves: withRollout(isBack),
    giveBack: withRollout(handBack),
    heldNote: (release, target) => heldNote(mechanism, release, target),
  };
}
