import type { Cell, CellState } from "../../contract/campaign-status.ts";
import { listed, sentences } from "../../contract/problems.ts";
import { type Instant, iso } from "../kubernetes/time.ts";
import { suggested } from "../model/suggestions.ts";
import { bakeEnd } from "./bake.ts";
import { type Campaign, currentClusters, describeWave, has, IN_FLIGHT, isShipped } from "./campaign.ts";
import { describeRow, rowsOf } from "./members.ts";
import { campaignPauseMessage } from "./pauses.ts";
import { isChecked } from "./visits.ts";

export const WHY_LEFT: Readonly<Record<NonNullable<Cell["why"]>, string>> = {
  releasedAgain: "it has been released again or changed since",
  releaseGone: "its Release, which held the old version, is gone",
  rollbackFailed: "its rollback did not succeed",
};

function clustersWith({ spec, status }: Campaign, states: readonly CellState[]): string {
  return listed(status.clusters.filter((row) => has(row, states)).map((row) => describeRow(spec, row)));
}

/** Where a Campaign that has not finished is, and what it waits for. */
export function progressOf(campaign: Campaign, now: Instant): string {
  const troubled = campaign.status.clusters.filter(({ trouble }) => trouble);
  const names = listed([...new Set(troubled.map(({ cluster }) => cluster))]);
  const trouble = troubled[0] && `Waiting for ${names} (${troubled[0].trouble?.why}).`;
  const pause = campaignPauseMessage(campaign, now);
  return pause ? sentences(trouble, pause) : sentences(activity(campaign, now), trouble);
}

function activity(campaign: Campaign, now: Instant): string {
  const { stage, step = 0, clusters, ending } = campaign.status;
  const wave = `Wave ${describeWave(campaign.spec, step)}`;
  const inFlight = clustersWith(campaign, IN_FLIGHT);
  if (ending) {
    const undoing = clustersWith(campaign, ["undoing"]);
    return sentences(ending.reason, inFlight && `Aborting in ${inFlight}.`, undoing && `Rolling back ${undoing}.`);
  }
  if (stage === "check")
    return `Checking every Release: ${clusters.filter(isChecked).length} of ${rowsOf(campaign.spec).length} clusters done.`;
  if (stage === "bake") {
    return now < bakeEnd(campaign)
      ? `${wave} bakes until ${iso(bakeEnd(campaign))}.`
      : `${wave} waits for its verdict.`;
  }
  const rows = currentClusters(campaign);
  const done = `${rows.filter(isShipped).length} of ${rows.length} clusters done`;
  return `${wave}: ${inFlight && `releasing in ${inFlight}; `}${done}.`;
}

/** The final message: what happened, and what is on which version. */
export function outcomeOf(campaign: Campaign): string {
  const { spec, status } = campaign;
  if (status.ending?.phase !== "Aborted") return status.ending?.reason ?? "";
  const left = status.clusters.flatMap((row) =>
    row.cells.flatMap(({ why }, index) =>
      why ? `${spec.releases[index]?.name} in ${describeRow(spec, row)} (${WHY_LEFT[why]})` : [],
    ),
  );
  const undone = clustersWith(campaign, ["undone"]);
  const kept = clustersWith(campaign, ["succeeded"]);
  return sentences(
    status.ending.reason,
    undone && `Rolled back in ${undone}.`,
    left.length > 0 && `Left alone: ${listed(left)}.`,
    status.clusters.some(({ cells }) => cells.some(({ why }) => why === "releasedAgain")) &&
      `To discard what has changed since, run: ${suggested("rollback", campaign)} --force`,
    kept && `The new versions stay in ${kept}; return them with: ${suggested("rollback", campaign)}`,
  );
}
