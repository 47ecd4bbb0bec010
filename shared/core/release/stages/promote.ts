import type { KubeObject } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { act, after, type Decision, enter, type WaitReason, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { pauseAfterGap, pauseMessage, syncPauses } from "../../model/pauses.ts";
import { describeTarget, type Release, withStatus } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { splitOf } from "../../model/steps.ts";
import { effectsOf } from "../../ownership/edits.ts";
import { lastWriter } from "../../ownership/marks.ts";
import { targetOf } from "../../targets/index.ts";
import { converge, type DesiredState } from "../../traffic/converge.ts";
import { canaryServes, isEmptying } from "../../traffic/readiness.ts";
import { isOverdue, waitOrAbort, waitOrStall } from "../deadline.ts";
import { desiredForStep, exposureOf, pinFor, sizeAt } from "../desired-state.ts";
import { targetLoss } from "../interruptions.ts";
import { abortIfDeleted, beginAbort } from "../transitions.ts";

export function promoteService(release: Release, observed: Observed, now: Instant): Decision {
  const deleted = abortIfDeleted(release, now);
  if (deleted) return deleted;
  const loss = targetLoss(release, observed);
  if (loss) return beginAbort(release, loss, now);
  return targetOf(release).isPromoted(release, observed)
    ? awaitRollout(withStatus(release, { pauseConditions: [], closure: undefined }), observed, now)
    : writePromotion(pauseAfterGap(syncPauses(release, now), now), observed, now);
}

function writePromotion(release: Release, observed: Observed, now: Instant): Decision {
  const cause = targetOf(release).disturbance(release, observed);
  if (cause) return beginAbort(release, cause, now);
  const held = pauseMessage(release);
  if (held) return wait(release, held);
  const hazard = targetOf(release).promotionHazard(release, observed);
  if (!hazard) return act(release, promotionEffects(release, observed));
  // Where the skipped steps started no canary pod, one is started now. Traffic stays as the last step left it.
  const replicas = Math.max(1, observed.canary?.spec.replicas ?? 0);
  const edits = [
    ...converge(release, observed, {
      ...desiredForStep(release, observed, now),
      replicas: isEmptying(observed) ? 0 : replicas,
    }),
    ...targetOf(release).hold(release, observed),
  ];
  return after(
    effectsOf(edits),
    waitOrAbort(release, { why: hazard, on: observed.canary ? "canary" : "endpoints" }, now),
  );
}

function awaitRollout(release: Release, observed: Observed, now: Instant): Decision {
  const target = targetOf(release);
  if (!target.runsNext(release, observed)) {
    const writer = lastWriter(observed.target as KubeObject);
    const reason = `${describeTarget(release)} was edited by ${writer} during the promotion, and keeps that edit.`;
    return beginAbort(release, { phase: "Superseded", reason }, now);
  }
  const effects = promotionEffects(release, observed);
  if (effects.length > 0) return act(release, effects);
  const lag = target.rolloutLag(release, observed);
  if (lag) return waitOrStall(release, isOverdue(release, now) ? stalled(release, lag) : lag, now);
  const ending = {
    phase: "Succeeded",
    reason: `${describeTarget(release)} runs the new version.`,
    at: iso(now),
  } as const;
  return enter(withStatus(release, { ending }), "withdraw", "Promoted. Taking traffic off the canary.", now);
}

function stalled({ metadata }: Release, lag: WaitReason): WaitReason {
  const way = `Mend that, or undo it with: baton abort ${metadata.name}`;
  return { ...lag, why: `The promotion has stalled, and the canary keeps serving. ${lag.why} ${way}` };
}

/** The target comes last: rolling it under a Service that is still pinned to stable would be a total outage. */
function promotionEffects(release: Release, observed: Observed): Decision["effects"] {
  return effectsOf([
    ...converge(release, observed, promotionLayout(release, observed)),
    ...targetOf(release).promote(release, observed),
  ]);
}

/** The route holds, and the canary never shrinks, so the new version's share only grows. */
function promotionLayout(release: Release, observed: Observed): DesiredState {
  const { shifted } = release.status;
  const exposure = exposureOf(release, shifted);
  const serves = canaryServes(release, observed);
  return {
    split: serves ? splitOf(exposure) : NO_SPLIT,
    pin: serves && pinFor(release, exposure) === "canary" ? "canary" : "open",
    preview: serves ? "canary" : "open",
    replicas: Math.max(observed.canary?.spec.replicas ?? 0, sizeAt(release, observed, shifted)),
    canaryService: "keep",
  };
}
