import type { KubeObject } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { act, after, type Decision, enter, type Lag, wait } from "../../model/decision.ts";
import type { World } from "../../model/observed.ts";
import { holdReason, noticeGap, noticeHolds } from "../../model/pauses.ts";
import { describeTarget, type Release, revise } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { splitOf } from "../../model/steps.ts";
import { effectsOf } from "../../ownership/edits.ts";
import { lastWriter } from "../../ownership/marks.ts";
import { targetOf } from "../../targets/index.ts";
import { converge, type Layout } from "../../traffic/converge.ts";
import { canaryServes, isEmptying } from "../../traffic/readiness.ts";
import { isOverdue, linger, waitOrAbort } from "../deadline.ts";
import { exposureOf, pinFor, sizeAt, stepLayout } from "../desired-state.ts";
import { targetLoss } from "../interruptions.ts";
import { abortIfDeleted, beginAbort } from "../transitions.ts";

export function promoteService(release: Release, world: World, now: Instant): Decision {
  const deleted = abortIfDeleted(release, now);
  if (deleted) return deleted;
  const loss = targetLoss(release, world);
  if (loss) return beginAbort(release, loss, now);
  return targetOf(release).isPromoted(release, world)
    ? awaitRollout(revise(release, { pauseConditions: [], closure: undefined }), world, now)
    : writePromotion(noticeGap(noticeHolds(release, now), now), world, now);
}

function writePromotion(release: Release, world: World, now: Instant): Decision {
  const cause = targetOf(release).disturbance(release, world);
  if (cause) return beginAbort(release, cause, now);
  const held = holdReason(release);
  if (held) return wait(release, held);
  const hazard = targetOf(release).promotionHazard(release, world);
  if (!hazard) return act(release, promotionEffects(release, world));
  // Where the skipped steps started no canary pod, one is started now. Traffic stays as the last step left it.
  const replicas = Math.max(1, world.canary?.spec.replicas ?? 0);
  const edits = [
    ...converge(release, world, { ...stepLayout(release, world, now), replicas: isEmptying(world) ? 0 : replicas }),
    ...targetOf(release).hold(release, world),
  ];
  return after(effectsOf(edits), waitOrAbort(release, { why: hazard, on: world.canary ? "canary" : "endpoints" }, now));
}

function awaitRollout(release: Release, world: World, now: Instant): Decision {
  const target = targetOf(release);
  if (!target.runsNext(release, world)) {
    const writer = lastWriter(world.target as KubeObject);
    const reason = `${describeTarget(release)} was edited by ${writer} during the promotion, and keeps that edit.`;
    return beginAbort(release, { phase: "Superseded", reason }, now);
  }
  const effects = promotionEffects(release, world);
  if (effects.length > 0) return act(release, effects);
  const lag = target.rolloutLag(release, world);
  if (lag) return linger(release, isOverdue(release, now) ? stalled(release, lag) : lag, now);
  const ending = {
    phase: "Succeeded",
    reason: `${describeTarget(release)} runs the new version.`,
    at: iso(now),
  } as const;
  return enter(revise(release, { ending }), "withdraw", "Promoted. Taking traffic off the canary.", now);
}

function stalled({ metadata }: Release, lag: Lag): Lag {
  const way = `Mend that, or undo it with: baton abort ${metadata.name}`;
  return { ...lag, why: `The promotion has stalled, and the canary keeps serving. ${lag.why} ${way}` };
}

/** The target comes last: rolling it under a Service that is still pinned to stable would be a total outage. */
function promotionEffects(release: Release, world: World): Decision["effects"] {
  return effectsOf([
    ...converge(release, world, promotionLayout(release, world)),
    ...targetOf(release).promote(release, world),
  ]);
}

/** The route holds, and the canary never shrinks, so the new version's share only grows. */
function promotionLayout(release: Release, world: World): Layout {
  const { shifted } = release.status;
  const exposure = exposureOf(release, shifted);
  const serves = canaryServes(release, world);
  return {
    split: serves ? splitOf(exposure) : NO_SPLIT,
    pin: serves && pinFor(release, exposure) === "canary" ? "canary" : "open",
    preview: serves ? "canary" : "open",
    replicas: Math.max(world.canary?.spec.replicas ?? 0, sizeAt(release, world, shifted)),
    canaryService: "keep",
  };
}
