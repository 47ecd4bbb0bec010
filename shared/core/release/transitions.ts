import type { Ending, Orders } from "../../contract/release-status.ts";
import { startAnalysis, startBackground, unsatisfied, waiveInconclusive } from "../analysis/runs.ts";
import { isDeleting } from "../kubernetes/objects.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { act, type Decision, enter, wait } from "../model/decision.ts";
import { addPause } from "../model/pauses.ts";
import { claimOf, describeTarget, isAborting, isInPlace, type Release, withStatus } from "../model/release.ts";
import { isPromotionHold, type Step, stepsOf } from "../model/steps.ts";
import { pauseMessage, removeStepPause } from "./pauses.ts";
import { closeAnalysis, withHistoryEntry } from "./status/history.ts";

/** Leaves the current step for the next, or for promotion after the last. */
export function nextStep(current: Release, now: Instant): Decision {
  const stepped = removeStepPause(current);
  const release = stepped.status.orders.full ? waiveInconclusive(stepped) : startBackground(stepped, now);
  const held = pauseMessage(release);
  if (held) return wait(release, held);
  const steps = stepsOf(release.spec);
  const index = steps.findIndex((step, at) => at > (release.status.step ?? -1) && !isSkipped(release, step));
  const step = steps[index];
  const unproven =
    (step && !isPromotionHold(step)) || release.status.orders.full || release.status.background?.early
      ? []
      : unsatisfied(release, "background");
  if (unproven.length > 0) return wait(release, `Waiting for the background analysis of ${unproven.join(", ")}.`);
  const entered = withStatus(closeAnalysis(release, "analysis", now), {
    step: step ? index : steps.length,
    gate: undefined,
  });
  if (!step) return beginPromotion(closeAnalysis(entered, "background", now), now);
  const message = `Step ${index + 1} of ${steps.length}: ${step.description}.`;
  switch (step.kind) {
    case "expose":
      return enter(entered, "scale", message, now);
    case "analysis":
      return enter(startAnalysis(entered, "analysis", now), "analyze", message, now);
    case "gate":
      return enter(entered, "gate", message, now);
    case "pause":
      return enter(step.reason ? addPause(entered, step.reason, now) : entered, "pause", message, now);
  }
}

/** A full promotion skips everything, except that blue-green still switches all at once and a hold still holds. */
export function isSkipped({ spec, status }: Release, step: Step): boolean {
  if (isPromotionHold(step)) return false;
  if (status.claim?.skipSteps) return true;
  return status.orders.full === true && (step.kind !== "expose" || !spec.strategy?.blueGreen);
}

/** Only records the intent. The target is written a hop later, so that an abort always knows to undo it. */
function beginPromotion(release: Release, now: Instant): Decision {
  const promoting = withStatus(release, {
    claim: { ...claimOf(release), promoting: true },
    epoch: release.status.epoch + 1,
  });
  return enter(promoting, "promote", `Promoting ${describeTarget(release)}.`, now);
}

/** Turns the Release round. One that is already on its way back keeps its first cause. */
export function beginAbort(release: Release, ending: Omit<Ending, "at">, now: Instant): Decision {
  if (isAborting(release)) return act(release, []);
  const { claim, epoch, orders } = release.status;
  const aborting = withStatus(closeAnalysis(closeAnalysis(release, "analysis", now), "background", now), {
    gate: undefined,
    ending: { ...ending, at: iso(now) },
    epoch: epoch + 1,
    closure: undefined,
    pauseConditions: [],
    orders: { ...orders, pass: undefined, full: undefined },
  });
  if (!claim) return enter(aborting, "unmark", ending.reason, now);
  if (claim.promoting || isInPlace(claim)) return enter(aborting, "revert", ending.reason, now);
  return enter(aborting, claim.marked ? "withdraw" : "remove", ending.reason, now);
}

export function abort(release: Release, reason: string, now: Instant): Decision {
  return beginAbort(release, { phase: "Aborted", reason }, now);
}

/** The last word, once everything has been given back. */
export function finish(release: Release, ending: Ending, message: string, now: Instant): Decision {
  const { attempt, orders } = release.status;
  const outcome = { type: "outcome", at: iso(now), attempt, phase: ending.phase, message } as const;
  const ended = withHistoryEntry(withStatus(release, { ending, pauseConditions: [] }), outcome);
  return orders.retry && !isDeleting(release) ? retry(ended, now) : enter(ended, "done", message, now);
}

/** Ends a Release that has claimed nothing, and so has nothing to give back. */
export function finishUnclaimed(release: Release, ending: Omit<Ending, "at">, now: Instant): Decision {
  return finish(release, { ...ending, at: iso(now) }, ending.reason, now);
}

/** Starts an aborted Release over, from a fresh claim. */
export function retry(release: Release, now: Instant): Decision {
  const { attempt, orders, ending } = release.status;
  const fresh = withStatus(release, {
    attempt: attempt + 1,
    orders: { ...ordersForRetry(orders, ending), pass: undefined, full: undefined },
    abortedAt: undefined,
    archived: undefined,
    claim: undefined,
    ending: undefined,
    pods: undefined,
    repairs: undefined,
    shifted: undefined,
    step: undefined,
    withdrawal: undefined,
  });
  return enter(fresh, "claim", "Retrying from a fresh claim.", now);
}

/** Commands from before the abort were meant for the attempt that it ended. */
export function ordersForRetry(orders: Orders, ending: Ending | undefined): Orders {
  const abortIssuedAt = iso(Math.max(instant(orders.abortIssuedAt), ending?.commanded ? 0 : instant(ending?.at), 0));
  return { ...orders, abortIssuedAt, retry: undefined };
}
