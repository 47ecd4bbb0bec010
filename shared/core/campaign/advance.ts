import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { clip } from "../../contract/problems.ts";
import { isDeleting } from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import type { Catalog } from "../model/preflight.ts";
import { withStatus } from "../model/release.ts";
import { endingOfCopy, originalOf } from "../release/copies.ts";
import { advanceBake, startBake } from "./bake.ts";
import { type Campaign, currentClusters, currentWave, has, IN_FLIGHT, isShipped, mapClusters } from "./campaign.ts";
import { advanceGroup, startGroup } from "./group.ts";
import { layOut } from "./members.ts";
import { isPaused, syncCampaignPauses } from "./pauses.ts";
import { abortGroup, planUndo, undoGroup, unsettledSites } from "./stop.ts";
import { beginStop, enter, fail, finish, nextWave, noteWave } from "./transitions.ts";
import {
  type Action,
  type ActionError,
  agenda,
  type ClusterObservation,
  isChecked,
  isLost,
  type Progress,
  troubled,
  withCells,
} from "./visits.ts";

const MAX_REASON = 1000;

export interface ObservedClusters {
  /** Of the clusters on the agenda. */
  readonly observations: readonly ClusterObservation[];
  /** From before the first of them was read. */
  readonly lookedAt: Instant;
  readonly catalog: Catalog;
  /** What is wrong with the spec, which is checked before the grid is laid out. */
  readonly refusal?: string;
}

/** The errands follow from what an earlier hop recorded, so the status does not count on them. */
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
  if (clusters.length === 0 && !ending) return only(withStatus(current, { clusters: layOut(current) }));
  const before = syncCampaignPauses(current, now);
  const visits = observed.observations.map((observation) => visit(before, observation, observed.lookedAt, now));
  const visited = mapClusters(
    before,
    (site) => visits.find((each) => each.site.cluster === site.cluster)?.site ?? site,
  );
  const campaign = withStatus(visited, { round: agenda(current).round });
  const failed = visits.find(({ failure }) => failure);
  if (failed) return only(failIn(campaign, failed.site.cluster, failed.failure, now));
  const actions = visits.flatMap((each) => each.actions);
  return { campaign: proceed(syncCampaignPauses(campaign, now), observed.catalog, now), actions };
}

function failIn(campaign: Campaign, cluster: string, failure: string | undefined, now: Instant): Campaign {
  return fail(campaign, clip(`In cluster ${cluster}, ${failure}`, MAX_REASON), now);
}

function visit(campaign: Campaign, observation: ClusterObservation, lookedAt: Instant, now: Instant): Progress {
  const { cluster, trouble, refusal, checked, children = new Map(), pasts = new Map() } = observation;
  const { stage, step, clusters } = campaign.status;
  const known = clusters.find((each) => each.cluster === cluster) as ClusterStatus;
  const site = trouble
    ? troubled(known, trouble, now)
    : { ...known, trouble: undefined, checked: checked ?? known.checked };
  if (refusal) return { site, actions: [], failure: refusal };
  if (stage === "bake" && site.wave === step) return advanceBake(campaign, site, observation, lookedAt);
  if (trouble) return { site, actions: [] };
  if (stage !== "stop") return advanceGroup(campaign, site, children, isPaused(campaign));
  return has(site, IN_FLIGHT) ? abortGroup(campaign, site, children) : undoGroup(campaign, site, pasts);
}

function proceed(campaign: Campaign, catalog: Catalog, now: Instant): Campaign {
  const sites = currentClusters(campaign);
  switch (campaign.status.stage) {
    case "check":
      // A cluster that stays out of reach is checked once it is back, and until then holds only its own wave.
      return campaign.status.clusters.every((site) => isChecked(site) || isLost(site, now))
        ? nextWave(campaign, now)
        : campaign;
    case "approve":
      return isPaused(campaign) ? campaign : fillWave(enter(noteWave(campaign, "started", now), "release", now));
    case "release":
      if (sites.every(isShipped))
        return startBake(enter(noteWave(campaign, "released", now), "bake", now), catalog, now);
      return isPaused(campaign) ? campaign : fillWave(campaign);
    case "bake":
      return sites.every(({ baked }) => baked) ? nextWave(noteWave(campaign, "baked", now), now) : campaign;
    case "stop":
      return unsettledSites(campaign).length > 0 ? planUndo(campaign, now) : finish(campaign, now);
    case "done":
      return campaign;
  }
}

/** Starts the next group in as many clusters as the wave allows. One that is between two groups keeps its place. */
function fillWave(campaign: Campaign): Campaign {
  const open = currentClusters(campaign).filter((site) => !isShipped(site));
  const idle = open.filter((site) => !has(site, IN_FLIGHT));
  const room = (currentWave(campaign)?.maxConcurrent ?? open.length) - (open.length - idle.length);
  const begun = (site: ClusterStatus): number => Number(has(site, ["succeeded", "unchanged"]));
  const chosen = idle
    .filter(isChecked)
    .sort((a, b) => begun(b) - begun(a))
    .slice(0, Math.max(0, room));
  return mapClusters(campaign, (site) => (chosen.includes(site) ? startGroup(campaign, site) : site));
}

/** Takes in the errands that were not done. `before` is the Campaign as the hop found it. */
export function withActionErrors(
  before: Campaign,
  decided: Campaign,
  actionErrors: readonly ActionError[],
  now: Instant,
): Campaign {
  return actionErrors.reduce((campaign, { action: { verb, cluster, member }, why, refused }) => {
    const change = (changed: (site: ClusterStatus) => ClusterStatus): Campaign =>
      mapClusters(campaign, (site) => (site.cluster === cluster ? changed(site) : site));
    // What refuses the fence would refuse a late START as well.
    if (refused && verb === "fence") return change((site) => withCells(site, [member], () => ({ state: "aborted" })));
    if (refused && verb === "start")
      return campaign.status.ending ? campaign : failIn(campaign, cluster, `${member.name}: ${why}`, now);
    const known = before.status.clusters.find((each) => each.cluster === cluster);
    return change((site) => troubled(site, why, now, known));
  }, decided);
}
