import { formatDuration, SECOND } from "../../contract/duration.ts";
import type { PauseReason } from "../../contract/release-status.ts";
import type { Instant } from "../kubernetes/time.ts";
import { addPause, isPausedByUser, pauseAfterGap, pauseCondition, removePause } from "../model/pauses.ts";
import { maxGap } from "../model/settings.ts";
import { suggested } from "../model/suggestions.ts";
import { type Closure, closure } from "../model/windows.ts";
import { inconclusiveMetric } from "./bake.ts";
import { type Campaign, currentClusters, currentWave, describeWave, isShipped } from "./campaign.ts";

/** How early a Campaign pauses for a window: longer than a poll, so that its Releases are paused in time. */
const LEAD = 40 * SECOND;

function closureOf({ spec }: Campaign, now: Instant): Closure | undefined {
  return closure(spec.windows, now) ?? closure(spec.windows, now + LEAD);
}

export function awaitsApproval(campaign: Campaign): boolean {
  const { stage, step, orders } = campaign.status;
  const asks = stage === "approve" && currentWave(campaign)?.approval === true;
  return asks && !orders.full && orders.pass !== step && !currentClusters(campaign).every(isShipped);
}

export function syncCampaignPauses(campaign: Campaign, now: Instant): Campaign {
  if (campaign.status.ending) return campaign;
  const reasons: [PauseReason, boolean][] = [
    ["UserPause", isPausedByUser(campaign)],
    // A bake exposes nothing more, so it goes on outside the windows.
    ["OutsideWindow", campaign.status.stage !== "bake" && closureOf(campaign, now) !== undefined],
    ["WaveApproval", awaitsApproval(campaign)],
    ["InconclusiveAnalysis", inconclusiveMetric(campaign) !== undefined],
  ];
  return reasons.reduce(
    (each, [reason, pausing]) => (pausing ? addPause(each, reason, now) : removePause(each, reason)),
    pauseAfterGap(campaign, now),
  );
}

export function isPaused({ status }: Campaign): boolean {
  return status.pauseConditions.length > 0;
}

export function campaignPauseMessage(campaign: Campaign, now: Instant): string | undefined {
  const [resume, promote] = [suggested("resume", campaign), suggested("promote", campaign)];
  const pausedBy = (reason: PauseReason): boolean => pauseCondition(campaign, reason) !== undefined;
  if (pausedBy("ControlGap"))
    return `Paused: nothing watched this Campaign for over ${formatDuration(maxGap({}))}, so an abort may have been lost. Go on with: ${resume}`;
  if (pausedBy("UserPause")) return `Paused by request. Go on with: ${resume}`;
  if (pausedBy("InconclusiveAnalysis"))
    return `Paused: metric ${inconclusiveMetric(campaign)}. Measure again with: ${resume}. Or go on without it: ${promote}`;
  if (pausedBy("WaveApproval"))
    return `Wave ${describeWave(campaign.spec, campaign.status.step ?? 0)} waits for approval: ${promote}`;
  return pausedBy("OutsideWindow") ? closureOf(campaign, now)?.why : undefined;
}
