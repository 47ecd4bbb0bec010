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
  actionFor,
  type ClusterResult,
  cellOf,
  isUnreachable,
  membersThatAre,
  type ReleasedTarget,
  withCells,
  withNote,
} from "./visits.ts";

export function rollbackId(campaign: Campaign, release: string): string {
  return requestId(campaign, campaign.status.ending?.force ? "ROLLBACK-force" : "ROLLBACK", release);
}

export function abortGroup(campaign: Campaign, before: ClusterStatus, children: Children): ClusterResult {
  const inFlight = membersThatAre(campaign, before, IN_FLIGHT);
  const actions = inFlight.flatMap((member): Action[] => {
    const child = children.get(member.index);
    if (!child)
      return cellOf(before, member).state === "starting" ? [actionFor(before, member, { verb: "fence" })] : [];
    const goingOn = !isFinal(child) && (!isAborting(child) || child.status.orders.retry);
    return goingOn ? [actionFor(before, member, { verb: "abort" })] : [];
  });
  return { row: withChildren(before, inFlight, children), actions };
}

export function undoGroup(
  campaign: Campaign,
  before: ClusterStatus,
  targets: ReadonlyMap<number, ReleasedTarget>,
): ClusterResult {
  let row = withNote(before, undefined);
  const actions: Action[] = [];
  for (const member of membersThatAre(campaign, before, ["undoing"])) {
    const target = targets.get(member.index);
    const verdict = target && nextUndoStep(campaign, member, cellOf(before, member).release ?? "", target);
    if (verdict === "begin") actions.push(actionFor(before, member, { verb: "rollBack" }));
    else if (verdict && "state" in verdict) row = withCells(row, [member], () => verdict);
    else if (verdict) row = withNote(row, verdict.note);
  }
  return { row, actions };
}

function nextUndoStep(
  campaign: Campaign,
  { name, spec }: Member,
  release: string,
  { releases, ...live }: ReleasedTarget,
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
function membersToUndo(campaign: Campaign, row: ClusterStatus): Member[] {
  if (!has(row, ["succeeded"])) return [];
  const broken = membersThatAre(campaign, row, ["failed", "aborted"]);
  const goesBack = ({ group }: Member): boolean =>
    campaign.status.ending?.undo === true || broken.some((each) => each.group === group);
  return membersThatAre(campaign, row, ["succeeded"]).filter(goesBack);
}

function isBusy(row: ClusterStatus): boolean {
  return has(row, [...IN_FLIGHT, "undoing"]);
}

export function unsettledRows(campaign: Campaign): ClusterStatus[] {
  return campaign.status.clusters.filter((row) => isBusy(row) || membersToUndo(campaign, row).length > 0);
}

/** Records the next rollbacks: the newest wave first, and in each cluster the last group first. */
export function planUndo(campaign: Campaign, now: Instant): Campaign {
  const reachable = unsettledRows(campaign).filter((row) => !isUnreachable(row, now));
  const newest = Math.max(...reachable.map(({ wave }) => wave));
  return mapClusters(campaign, (row) => {
    if (row.wave !== newest || isBusy(row)) return row;
    const members = membersToUndo(campaign, row);
    const last = Math.max(...members.map(({ group }) => group));
    const next = members.filter(({ group }) => group === last);
    return withCells(row, next, () => ({ state: "undoing" }));
  });
}
