import type { KubeObject } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { same } from "../../kubernetes/values.ts";
import { act, after, type Decision, enter, type WaitReason, wait } from "../../model/decision.ts";
import type { DesiredState } from "../../model/desired-state.ts";
import type { Observed, Target } from "../../model/observed.ts";
import { originOf } from "../../model/origin.ts";
import { describeTarget, exposureOf, isInPlace, type Release, templatesOf, withStatus } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { splitOf } from "../../model/steps.ts";
import { suggested } from "../../model/suggestions.ts";
import { type Edit, effectsOf } from "../../ownership/edits.ts";
import { lastWriter } from "../../ownership/marks.ts";
import { driverOf, sidesOf } from "../../targets/index.ts";
import { pinFor } from "../../traffic/pins.ts";
import { healthWait } from "../../traffic/routes.ts";
import { converge } from "../converge.ts";
import { isOverdue, waitOrAbort, waitOrStall } from "../deadline.ts";
import { desiredForStep, sizeAt } from "../desired-state.ts";
import { targetLoss } from "../interruptions.ts";
import { pauseMessage } from "../pauses.ts";
import { canaryReplicas, canaryServes, isEmptying } from "../readiness.ts";
import { abort, beginAbort } from "../transitions.ts";
import { refreshPauses } from "./step.ts";

/** A pause holds a promotion only until it has been written. */
export function refreshPromotion(release: Release, observed: Observed, now: Instant): Release {
  const written = observed.target && driverOf(release).isPromoted(release, observed);
  return written
    ? withStatus(release, { pauseConditions: [], closure: undefined })
    : refreshPauses(release, observed, now);
}

export function checkPromotion(release: Release, observed: Observed, now: Instant): Decision | undefined {
  const driver = driverOf(release);
  const loss = targetLoss(release, observed);
  if (loss) return beginAbort(release, loss, now);
  if (!driver.isPromoted(release, observed)) return checkUnwritten(release, observed, now);
  if (driver.runsNext(release, observed)) return undefined;
  const writer = lastWriter(observed.target as KubeObject);
  if (same(driver.heldVersion(observed.target as Target), templatesOf(release).stable))
    return abort(release, `${describeTarget(release)} was reverted by ${writer} during the promotion.`, now);
  // Such an edit is held, and gets a successor.
  const cause = driver.pods?.inPlace && driver.disturbance(release, observed);
  if (cause) return beginAbort(release, cause, now);
  const reason = `${describeTarget(release)} was edited by ${writer} during the promotion, and keeps that edit.`;
  return beginAbort(release, { phase: "Superseded", reason }, now);
}

function checkUnwritten(release: Release, observed: Observed, now: Instant): Decision | undefined {
  const driver = driverOf(release);
  const cause = driver.disturbance(release, observed);
  if (cause) return beginAbort(release, cause, now);
  const paused = pauseMessage(release);
  if (paused) return wait(release, paused);
  const why = driver.promotionHazard(release, observed, canaryServes(release, observed));
  if (!why) {
    const deletions = driver.beforePromotion?.(release, observed) ?? [];
    return deletions.length > 0 ? act(release, deletions) : undefined;
  }
  // Where the skipped steps started no canary pod, one is started now. Traffic stays as the last step left it.
  const replicas = isEmptying(release, observed) ? 0 : Math.max(1, canaryReplicas(release, observed));
  const edits = [
    ...converge(release, observed, { ...desiredForStep(release, observed, false), replicas }),
    ...driver.hold(release, observed),
  ];
  const on = driver.pods?.inPlace ? "target" : observed.canary ? "canary" : "endpoints";
  return after(effectsOf(edits), waitOrAbort(release, { why, on }, now));
}

/**
 * The route holds, and the canary never shrinks, so the new version's share only grows. The target comes last: rolling
 * it under a Service that is still pinned to stable would be a total outage.
 */
export function promotionEdits(release: Release, observed: Observed): Edit[] {
  const { shifted } = release.status;
  const exposure = exposureOf(release, shifted);
  const serves = canaryServes(release, observed);
  const desired: DesiredState = {
    split: serves ? splitOf(exposure) : NO_SPLIT,
    pin: serves && pinFor(release, exposure) === "canary" ? "canary" : "open",
    preview: serves ? "canary" : "open",
    replicas: Math.max(canaryReplicas(release, observed), sizeAt(release, observed, shifted)),
    canaryService: "keep",
  };
  return [...converge(release, observed, desired), ...driverOf(release).promote(release, observed)];
}

export function awaitRollout(release: Release, observed: Observed, now: Instant): Decision {
  const rolling =
    driverOf(release).rolloutWait(release, observed) ?? healthWait(observed, sidesOf(release, observed).stable);
  if (rolling) return waitOrStall(release, isOverdue(release, now) ? stalled(release, rolling) : rolling, now);
  const result = originOf(release).action === "ROLLBACK" ? "is back on the earlier version" : "runs the new version";
  const ending = {
    phase: "Succeeded",
    reason: `${describeTarget(release)} ${result}.`,
    at: iso(now),
  } as const;
  const message = isInPlace(release.status.claim) ? "Promoted." : "Promoted. Taking traffic off the canary.";
  return enter(withStatus(release, { ending }), "withdraw", message, now);
}

function stalled(release: Release, reason: WaitReason): WaitReason {
  const way = `Remove the cause, or roll back with: ${suggested("abort", release)}`;
  return { ...reason, why: `The promotion has stalled, and the canary keeps serving. ${reason.why} ${way}` };
}
