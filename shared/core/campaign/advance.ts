import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { clip } from "../../contract/problems.ts";
import { isDeleting } from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import type { Catalog } from "../model/preflight.ts";
import { withStatus } from "../model/release.ts";
import { clipMessage } from "../model/suggestions.ts";
import { endingOfCopy, originalOf } from "../release/copies.ts";
import { advanceBake, startBake } from "./bake.ts";
import { type Campaign, currentClusters, currentWave, has, IN_FLIGHT, isShipped, mapClusters } from "./campaign.ts";
import { advanceGroup, startGroup } from "./group.ts";
import { describeRow, isSameRow, layOut, minEngineOf, type RowRef } from "./members.ts";
import { isPaused, syncCampaignPauses } from "./pauses.ts";
import { abortGroup, planUndo, undoGroup, unsettledRows } from "./stop.ts";
import { beginStop, enter, fail, finish, nextWave, recordWave } from "./transitions.ts";
import {
  type Action,
  type ActionError,
  type ClusterObservation,
  type ClusterResult,
  isChecked,
  isUnreachable,
  nextBatch,
  withCells,
  withTrouble,
} from "./visits.ts";

const MAX_REASON = 1000;

export interface ObservedClusters {
  /** Of the clusters in this hop's batch. */
  readonly observations: readonly ClusterObservation[];
  /** From before the first of them was read. */
  readonly observedAt: Instant;
  readonly catalog: Catalog;
  /** What is wrong with the spec, which is checked before the grid is laid out. */
  readonly refusal?: string;
}

/** The actions follow from what an earlier hop recorded, so the status does not count on them. */
export interface Advance {
  readonly campaign: Campaign;
  readonly actions: readonly Action[];
}

export function advanceCampaign(current: Campaign, observed: ObservedClusters, now: Instant): Advance {
  const only = (campaign: Campaign): Advance => ({ campaign, actions: [] });
  const { ending, clusters } = current.status;
  if (isDeleting(current) && !ending) {
    return only(beginStop(current, { phase: "Aborted", reason: "The Campaign was deleted." }, now));
  }
  const original = clusters.length === 0 && !ending ? originalOf(current) : undefined;
  if (original) return only(beginStop(current, endingOfCopy(current, original, false), now));
  if (observed.refusal) return only(fail(current, clip(observed.refusal, MAX_REASON), now));
  if (clusters.length === 0 && !ending)
    return only(withStatus(current, { clusters: layOut(current), minEngine: minEngineOf(current.spec) }));
  const before = syncCampaignPauses(current, now);
  const results = observed.observations.map((observation) =>
    reconcileCluster(before, observation, observed.observedAt, now),
  );
  const updated = mapClusters(before, (row) => results.find((each) => isSameRow(each.row, row))?.row ?? row);
  const campaign = withStatus(updated, { round: nextBatch(current).round });
  const failed = results.find(({ failure }) => failure);
  if (failed) return only(failIn(campaign, failed.row, failed.failure, now));
  const actions = results.flatMap((each) => each.actions);
  return { campaign: proceed(syncCampaignPauses(campaign, now), observed.catalog, now), actions };
}

function failIn(campaign: Campaign, row: RowRef, failure: string | undefined, now: Instant): Campaign {
  return fail(campaign, clipMessage(`In cluster ${describeRow(campaign.spec, row)}, ${failure}`, MAX_REASON), now);
}

function reconcileCluster(
  campaign: Campaign,
  observation: ClusterObservation,
  observedAt: Instant,
  now: Instant,
): ClusterResult {
  const { trouble, refusal, checked, children = new Map(), targets = new Map() } = observation;
  const { stage, step, clusters } = campaign.status;
  const known = clusters.find((each) => isSameRow(each, observation)) as ClusterStatus;
  const row = trouble
    ? withTrouble(known, trouble, now)
    : { ...known, trouble: undefined, checked: checked ?? known.checked };
  if (refusal) return { row, actions: [], failure: refusal };
  if (stage === "bake" && row.wave === step) return advanceBake(campaign, row, observation, observedAt);
  if (trouble) return { row, actions: [] };
  if (stage !== "stop") return advanceGroup(campaign, row, children, isPaused(campaign));
  return has(row, IN_FLIGHT) ? abortGroup(campaign, row, children) : undoGroup(campaign, row, targets);
}

function proceed(campaign: Campaign, catalog: Catalog, now: Instant): Campaign {
  const rows = currentClusters(campaign);
  switch (campaign.status.stage) {
    case "check":
      // A cluster that stays out of reach is checked once it is back, and until then blocks only its own wave.
      return campaign.status.clusters.every((row) => isChecked(row) || isUnreachable(row, now))
        ? nextWave(campaign, now)
        : campaign;
    case "approve":
      return isPaused(campaign) ? campaign : fillWave(enter(recordWave(campaign, "started", now), "release", now));
    case "release":
      if (rows.every(isShipped))
        return startBake(enter(recordWave(campaign, "released", now), "bake", now), catalog, now);
      return isPaused(campaign) ? campaign : fillWave(campaign);
    case "bake":
      return rows.every(({ baked }) => baked) ? nextWave(recordWave(campaign, "baked", now), now) : campaign;
    case "stop":
      return unsettledRows(campaign).length > 0 ? planUndo(campaign, now) : finish(campaign, now);
    case "done":
      return campaign;
  }
}

/** Starts the next group in as many clusters as the wave allows. One that is between two groups keeps its place. */
function fillWave(campaign: Campaign): Campaign {
  const open = currentClusters(campaign).filter((row) => !isShipped(row));
  const idle = open.filter((row) => !has(row, IN_FLIGHT));
  const room = (currentWave(campaign)?.maxConcurrent ?? open.length) - (open.length - idle.length);
  const begun = (row: ClusterStatus): number => Number(has(row, ["succeeded", "unchanged"]));
  const chosen = idle
    .filter(isChecked)
    .sort((a, b) => begun(b) - begun(a))
    .slice(0, Math.max(0, room));
  return mapClusters(campaign, (row) => (chosen.includes(row) ? startGroup(campaign, row) : row));
}

/** Records the actions that failed. `before` is the Campaign as the hop found it. */
export function withActionErrors(
  before: Campaign,
  decided: Campaign,
  actionErrors: readonly ActionError[],
  now: Instant,
): Campaign {
  return actionErrors.reduce((campaign, { action, why, refused }) => {
    const { verb, member, release } = action;
    const change = (changed: (row: ClusterStatus) => ClusterStatus): Campaign =>
      mapClusters(campaign, (row) => (isSameRow(row, action) ? changed(row) : row));
    // What refuses the fence would refuse a late START as well.
    if (refused && verb === "fence") return change((row) => withCells(row, [member], () => ({ state: "aborted" })));
    if (refused && verb === "start")
      return campaign.status.ending
        ? campaign
        : failIn(campaign, action, `${member.name}: Release ${member.namespace}/${release} was refused: ${why}`, now);
    const known = before.status.clusters.find((each) => isSameRow(each, action));
    return change((row) => withTrouble(row, why, now, known));
  }, decided);
}
