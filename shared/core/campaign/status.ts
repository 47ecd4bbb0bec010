import { MINUTE } from "../../contract/duration.ts";
import type { Phase } from "../../contract/release-status.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { same } from "../kubernetes/values.ts";
import { isFinal, withStatus } from "../model/release.ts";
import { clipMessage } from "../model/suggestions.ts";
import { passBaton } from "../release/status/baton.ts";
import { conditionsOf } from "../release/status/conditions.ts";
import { type Transition, withEvents } from "../release/status/events.ts";
import { bakeEnd, openMetrics } from "./bake.ts";
import { type Campaign, currentClusters, mapClusters, waveCount } from "./campaign.ts";
import { progressOf } from "./messages.ts";
import { syncCampaignPauses } from "./pauses.ts";
import { needsReconcile } from "./visits.ts";

const MAX_MESSAGE = 2000;
const STALLED_AFTER = 10 * MINUTE;

/**
 * Completes a change with all that follows from it: phase, message, conditions, events and the next baton.
 * `eager` says that something was done whose result should be observed at once.
 */
export function computeCampaignStatus(before: Campaign, changed: Campaign, eager: boolean, now: Instant): Campaign {
  const campaign = mapClusters(syncCampaignPauses(changed, now), (row) =>
    row.trouble && !needsReconcile(changed, row) ? { ...row, trouble: undefined } : row,
  );
  const { status } = campaign;
  const moved = !same(position(before), position(campaign));
  const movedAt = moved ? iso(now) : status.movedAt;
  const phase = phaseOf(campaign);
  const message = clipMessage(isFinal(campaign) ? status.message : progressOf(campaign, now), MAX_MESSAGE);
  const stalled = status.clusters.some(({ trouble }) => trouble && now - instant(trouble.since) >= STALLED_AFTER);
  const pace = {
    next: moved || eager || status.round ? ("now" as const) : { by: nextDeadline(campaign, now) },
    moved: moved || status.round !== undefined,
    since: instant(movedAt),
  };
  const computed = withStatus(campaign, {
    phase,
    message,
    progress: waveCount(campaign),
    movedAt,
    stalled: stalled || undefined,
    conditions: conditionsOf({ ...status, phase, message }, stalled, now),
    baton: passBaton(before.status.baton, isFinal(campaign) ? undefined : "advance-campaign", pace, now),
    observedGeneration: before.metadata.generation,
  });
  return withEvents(before, computed, transitionOf(before, computed), now);
}

/** A hop that changes none of this has made no progress. */
function position({ status: { stage, step, clusters, pauseConditions } }: Campaign): unknown {
  const rows = clusters.map(({ checked, baked, cells }) => [checked, baked, cells.map(({ state }) => state).join()]);
  return [stage, step, pauseConditions.length, rows];
}

function nextDeadline(campaign: Campaign, now: Instant): Instant {
  if (campaign.status.stage !== "bake") return Number.POSITIVE_INFINITY;
  const due = currentClusters(campaign).flatMap((row) =>
    openMetrics(campaign, row).map(({ run }) => instant(run.dueAt)),
  );
  return Math.min(...due, ...[bakeEnd(campaign)].filter((end) => end > now));
}

function phaseOf({ status: { stage, ending, pauseConditions } }: Campaign): Phase {
  if (ending) return stage === "done" ? ending.phase : "Aborting";
  if (pauseConditions.length > 0) return "Paused";
  return stage === "check" ? "Pending" : "Progressing";
}

function transitionOf({ status: was }: Campaign, { status: is }: Campaign): Transition {
  const last = is.history.at(-1);
  return {
    started: was.stage === "check" && is.stage === "approve",
    step: is.stage === "release" && was.stage !== "release",
    stalled: is.stalled === true && !was.stalled,
    outcome: last?.type === "outcome" && !same(last, was.history.at(-1)) ? last : undefined,
  };
}
