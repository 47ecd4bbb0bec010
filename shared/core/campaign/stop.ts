// The way back: abort what is in flight, then return what has to go back, newest first.

import type { Cell, ClusterStatus } from "../../contract/campaign-status.ts";
import type { Instant } from "../kubernetes/time.ts";
import { withDefaultStatus } from "../model/origin.ts";
import { isAborting, isFinal } from "../model/release.ts";
import { hasSeen } from "../release/commands/orders.ts";
import { rollbackName } from "../release/commands/rollback.ts";
import { isRollback, planRollback } from "../release/commands/rollback-plan.ts";
import { type Campaign, has, IN_FLIGHT, mapClusters } from "./campaign.ts";
import { isReleasedAgain, requestId } from "./children.ts";
import { type Children, withChildren } from "./group.ts";
import type { Member } from "./members.ts";
import {
  type Action,
  cellOf,
  errandFor,
  isLost,
  membersThatAre,
  noted,
  type Past,
  type Progress,
  withCells,
} from "./visits.ts";

export function rollbackId(campaign: Campaign, release: string): string {
  return requestId(campaign, campaign.status.ending?.force ? "ROLLBACK-force" : "ROLLBACK", release);
}

export function abortGroup(campaign: Campaign, before: ClusterStatus, children: Children): Progress {
  const flying = membersThatAre(campaign, before, IN_FLIGHT);
  const actions = flying.flatMap((member): Action[] => {
    const child = children.get(member.index);
    if (!child)
      return cellOf(before, member).state === "starting" ? [errandFor(before, member, { verb: "fence" })] : [];
    const goingOn = !isFinal(child) && (!isAborting(child) || child.status.orders.retry);
    return goingOn ? [errandFor(before, member, { verb: "abort" })] : [];
  });
  return { site: withChildren(before, flying, children), actions };
}

export function undoGroup(campaign: Campaign, before: ClusterStatus, pasts: ReadonlyMap<number, Past>): Progress {
  let site = noted(before, undefined);
  const actions: Action[] = [];
  for (const member of membersThatAre(campaign, before, ["undoing"])) {
    const past = pasts.get(member.index);
    const verdict = past && judgeUndo(campaign, member, cellOf(before, member).release ?? "", past);
    if (verdict === "begin") actions.push(errandFor(before, member, { verb: "rollBack" }));
    else if (verdict && "state" in verdict) site = withCells(site, [member], () => verdict);
    else if (verdict) site = noted(site, verdict.note);
  }
  return { site, actions };
}

function judgeUndo(
  campaign: Campaign,
  { name, spec }: Member,
  release: string,
  { releases, ...live }: Past,
): Cell | "begin" | { readonly note: string } | undefined {
  const id = rollbackId(campaign, release);
  const named = (wanted: string) => releases.find(({ metadata }) => metadata.name === wanted);
  const rollback = named(rollbackName({ spec }, id));
  if (rollback?.status?.phase === "Succeeded") return { state: "undone" };
  if (rollback && isFinal(rollback)) return { state: "left", why: "rollbackFailed" };
  if (rollback) return rollback.status?.stuck?.overdue ? { note: `${name}: ${rollback.status.message}` } : undefined;
  const own = named(release);
  if (!own) return { state: "left", why: "releaseGone" };
  const { force } = campaign.status.ending ?? {};
  const { result } = planRollback(withDefaultStatus(own), { force }, releases, live);
  // Somebody else has rolled this target back, or is doing so.
  if (result === "ignored")
    return releases.some((each) => isRollback(each) && !isFinal(each)) ? undefined : { state: "undone" };
  if (hasSeen(withDefaultStatus(own), id)) return { state: "left", why: "rollbackFailed" };
  const changed = result === "refused" || (!force && isReleasedAgain(own, releases));
  return changed ? { state: "left", why: "releasedAgain" } : "begin";
}

/** Even a halt takes back part of a group, since its members were meant to go together. */
function membersToUndo(campaign: Campaign, site: ClusterStatus): Member[] {
  if (!has(site, ["succeeded"])) return [];
  const broken = membersThatAre(campaign, site, ["failed", "aborted"]);
  const goesBack = ({ group }: Member): boolean =>
    campaign.status.ending?.undo === true || broken.some((each) => each.group === group);
  return membersThatAre(campaign, site, ["succeeded"]).filter(goesBack);
}

function isBusy(site: ClusterStatus): boolean {
  return has(site, [...IN_FLIGHT, "undoing"]);
}

export function unsettledSites(campaign: Campaign): ClusterStatus[] {
  return campaign.status.clusters.filter((site) => isBusy(site) || membersToUndo(campaign, site).length > 0);
}

/** Records the next rollbacks: the newest wave first, and in each cluster the last group first. */
export function planUndo(campaign: Campaign, now: Instant): Campaign {
  const reachable = unsettledSites(campaign).filter((site) => !isLost(site, now));
  const newest = Math.max(...reachable.map(({ wave }) => wave));
  return mapClusters(campaign, (site) => {
    if (site.wave !== newest || isBusy(site)) return site;
    const members = membersToUndo(campaign, site);
    const last = Math.max(...members.map(({ group }) => group));
    const next = members.filter(({ group }) => group === last);
    return withCells(site, next, () => ({ state: "undoing" }));
  });
}
