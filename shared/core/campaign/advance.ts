import type { Site } from "../../contract/campaign-status.ts";
import { clip } from "../../contract/problems.ts";
import type { Catalog } from "../analysis/checks.ts";
import { isDeleting } from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import { revise } from "../model/release.ts";
import { endingOfCopy, originalOf } from "../release/copies.ts";
import { advanceBake, startBake } from "./bake.ts";
import { type Campaign, currentSites, currentWave, has, IN_FLIGHT, isShipped, mapSites } from "./campaign.ts";
import { advanceGroup, startGroup } from "./group.ts";
import { isHeld, noticeHolds } from "./holds.ts";
import { layOut } from "./members.ts";
import { abortGroup, planUndo, undoGroup, unsettledSites } from "./stop.ts";
import { beginStop, enter, fail, finish, nextWave, noteWave } from "./transitions.ts";
import {
  agenda,
  type Errand,
  isChecked,
  isLost,
  type Mishap,
  type Progress,
  type Sighting,
  troubled,
  withCells,
} from "./visits.ts";

const MAX_REASON = 1000;

export interface Observed {
  /** Of the clusters on the agenda. */
  readonly sightings: readonly Sighting[];
  /** From before the first of them was read. */
  readonly lookedAt: Instant;
  readonly catalog: Catalog;
  /** What is wrong with the spec, which is checked before the grid is laid out. */
  readonly refusal?: string;
}

/** The errands follow from what an earlier hop recorded, so the status does not count on them. */
export interface Advance {
  readonly campaign: Campaign;
  readonly errands: readonly Errand[];
}

export function advanceCampaign(current: Campaign, observed: Observed, now: Instant): Advance {
  const only = (campaign: Campaign): Advance => ({ campaign, errands: [] });
  const { ending, clusters } = current.status;
  if (isDeleting(current) && !ending) {
    return only(beginStop(current, { phase: "Aborted", reason: "The Campaign was deleted." }, now));
  }
  const original = clusters.length === 0 && !ending ? originalOf(current) : undefined;
  if (original) return only(beginStop(current, endingOfCopy(current, original, false), now));
  if (observed.refusal) return only(fail(current, clip(observed.refusal, MAX_REASON), now));
  if (clusters.length === 0 && !ending) return only(revise(current, { clusters: layOut(current) }));
  const before = noticeHolds(current, now);
  const visits = observed.sightings.map((sighting) => visit(before, sighting, observed.lookedAt, now));
  const visited = mapSites(before, (site) => visits.find((each) => each.site.cluster === site.cluster)?.site ?? site);
  const campaign = revise(visited, { round: agenda(current).round });
  const failed = visits.find(({ failure }) => failure);
  if (failed) return only(failIn(campaign, failed.site.cluster, failed.failure, now));
  const errands = visits.flatMap((each) => each.errands);
  return { campaign: proceed(noticeHolds(campaign, now), observed.catalog, now), errands };
}

function failIn(campaign: Campaign, cluster: string, failure: string | undefined, now: Instant): Campaign {
  return fail(campaign, clip(`In cluster ${cluster}, ${failure}`, MAX_REASON), now);
}

function visit(campaign: Campaign, sighting: Sighting, lookedAt: Instant, now: Instant): Progress {
  const { cluster, trouble, refusal, checked, children = new Map(), pasts = new Map() } = sighting;
  const { stage, step, clusters } = campaign.status;
  const known = clusters.find((each) => each.cluster === cluster) as Site;
  const site = trouble
    ? troubled(known, trouble, now)
    : { ...known, trouble: undefined, checked: checked ?? known.checked };
  if (refusal) return { site, errands: [], failure: refusal };
  if (stage === "bake" && site.wave === step) return advanceBake(campaign, site, sighting, lookedAt);
  if (trouble) return { site, errands: [] };
  if (stage !== "stop") return advanceGroup(campaign, site, children, isHeld(campaign));
  return has(site, IN_FLIGHT) ? abortGroup(campaign, site, children) : undoGroup(campaign, site, pasts);
}

function proceed(campaign: Campaign, catalog: Catalog, now: Instant): Campaign {
  const sites = currentSites(campaign);
  switch (campaign.status.stage) {
    case "check":
      // A cluster that stays out of reach is checked once it is back, and until then holds only its own wave.
      return campaign.status.clusters.every((site) => isChecked(site) || isLost(site, now))
        ? nextWave(campaign, now)
        : campaign;
    case "approve":
      return isHeld(campaign) ? campaign : fillWave(enter(noteWave(campaign, "started", now), "release", now));
    case "release":
      if (sites.every(isShipped))
        return startBake(enter(noteWave(campaign, "released", now), "bake", now), catalog, now);
      return isHeld(campaign) ? campaign : fillWave(campaign);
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
  const open = currentSites(campaign).filter((site) => !isShipped(site));
  const idle = open.filter((site) => !has(site, IN_FLIGHT));
  const room = (currentWave(campaign)?.maxConcurrent ?? open.length) - (open.length - idle.length);
  const begun = (site: Site): number => Number(has(site, ["succeeded", "unchanged"]));
  const chosen = idle
    .filter(isChecked)
    .sort((a, b) => begun(b) - begun(a))
    .slice(0, Math.max(0, room));
  return mapSites(campaign, (site) => (chosen.includes(site) ? startGroup(campaign, site) : site));
}

/** Takes in the errands that were not done. `before` is the Campaign as the hop found it. */
export function withMishaps(before: Campaign, decided: Campaign, mishaps: readonly Mishap[], now: Instant): Campaign {
  return mishaps.reduce((campaign, { errand: { verb, cluster, member }, why, refused }) => {
    const change = (changed: (site: Site) => Site): Campaign =>
      mapSites(campaign, (site) => (site.cluster === cluster ? changed(site) : site));
    // What refuses the fence would refuse a late START as well.
    if (refused && verb === "fence") return change((site) => withCells(site, [member], () => ({ state: "aborted" })));
    if (refused && verb === "start")
      return campaign.status.ending ? campaign : failIn(campaign, cluster, `${member.name}: ${why}`, now);
    return change((site) =>
      troubled(
        site,
        why,
        now,
        before.status.clusters.find((each) => each.cluster === cluster),
      ),
    );
  }, decided);
}
