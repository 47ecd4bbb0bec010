// One cluster's Releases on their way forward: started together, paused before promotion (the barrier), and
// promoted together.

import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { sentences } from "../../contract/problems.ts";
import { MAX_REASON } from "../model/origin.ts";
import { isAborting, isFinal, type Release } from "../model/release.ts";
import { clipMessage, inCluster, suggested } from "../model/suggestions.ts";
import { pauseMessage } from "../release/pauses.ts";
import { type Campaign, IN_FLIGHT, SHIPPED } from "./campaign.ts";
import { childName, isAtBarrier, isPastBarrier, stateOf, withCampaignPause } from "./children.ts";
import { type Member, membersIn } from "./members.ts";
import {
  type Action,
  actionFor,
  type ClusterResult,
  cellOf,
  membersThatAre,
  PREFLIGHTS_PER_HOP,
  withCells,
  withNote,
} from "./visits.ts";

export type Children = ReadonlyMap<number, Release | undefined>;

/** Leaves room in the Campaign's reason for the name of the Release that failed. */
const MAX_CAUSE = MAX_REASON / 2;

/** The first group that has not shipped. */
function currentGroup(campaign: Campaign, row: ClusterStatus): Member[] {
  const members = membersIn(campaign, row);
  const open = members.filter((member) => !SHIPPED.includes(cellOf(row, member).state));
  const first = Math.min(...open.map(({ group }) => group));
  return members.filter(({ group }) => group === first);
}

/** Only records the intent. The Releases are made a hop later, so that an abort always knows of them. */
export function startGroup(campaign: Campaign, row: ClusterStatus): ClusterStatus {
  const waiting = currentGroup(campaign, row).filter((member) => cellOf(row, member).state === "waiting");
  return withCells(row, waiting, (member) => ({
    state: "starting",
    release: childName(campaign, row, member),
  }));
}

/** The cells as their Releases are now. */
export function withChildren(row: ClusterStatus, members: readonly Member[], children: Children): ClusterStatus {
  return withCells(row, members, (member) => {
    const child = children.get(member.index);
    if (child) return { state: stateOf(child), weight: isFinal(child) ? undefined : child.status.weight.actual };
    return cellOf(row, member).state === "starting" ? {} : { state: "failed", weight: undefined };
  });
}

export function advanceGroup(
  campaign: Campaign,
  before: ClusterStatus,
  children: Children,
  paused: boolean,
): ClusterResult {
  const inFlight = membersThatAre(campaign, before, IN_FLIGHT);
  const seen = withChildren(before, inFlight, children);
  const failure = inFlight.map((member) => failureOf(seen, member, children.get(member.index))).find(Boolean);
  if (failure) return { row: seen, actions: [], failure };
  const group = currentGroup(campaign, seen);
  const is = (member: Member, ...states: string[]): boolean => states.includes(cellOf(seen, member).state);
  // Once one has been promoted, no pause may keep the others from following.
  const underway = group.some((member) => {
    const child = children.get(member.index);
    return is(member, "succeeded") || (child !== undefined && isPastBarrier(child));
  });
  const pausing = paused && !underway;
  const go = !pausing && group.every((member) => is(member, "passed", ...SHIPPED));
  const promoted = go ? group.filter((member) => is(member, "passed")) : [];
  const row = withCells(seen, promoted, () => ({ state: "promoting" }));
  const uncreated = pausing ? [] : inFlight.filter((member) => is(member, "starting"));
  const actions = [
    ...uncreated.slice(0, PREFLIGHTS_PER_HOP).map((member) => actionFor(row, member, { verb: "start" })),
    ...inFlight.flatMap((member) => actionsForChild(before, row, member, children.get(member.index), pausing)),
  ];
  return { row: withNote(row, noteOf(inFlight, children)), actions };
}

function failureOf(row: ClusterStatus, member: Member, child: Release | undefined): string | undefined {
  const { state, release } = cellOf(row, member);
  const subject = `Release ${member.namespace}/${release}`;
  if (!child) return state === "failed" ? `${member.name}: ${subject} was deleted.` : undefined;
  if (!isAborting(child)) return undefined;
  const details = `${subject} has the details: ${suggested("status", child)}`;
  return inCluster(
    sentences(`${member.name}: ${clipMessage(child.status.ending?.reason ?? "", MAX_CAUSE)}`, details),
    row.cluster,
  );
}

function actionsForChild(
  before: ClusterStatus,
  row: ClusterStatus,
  member: Member,
  child: Release | undefined,
  pausing: boolean,
): Action[] {
  if (!child || isFinal(child)) return [];
  const object = withCampaignPause(child, pausing);
  if (object) return [actionFor(row, member, { verb: "update", object })];
  const meant = [before, row].every((each) => cellOf(each, member).state === "promoting");
  return meant && isAtBarrier(child) ? [actionFor(row, member, { verb: "promote", step: child.status.step })] : [];
}

/** The message of the first Release that may need a person. */
function noteOf(members: readonly Member[], children: Children): string | undefined {
  const notes = members.flatMap(({ index, name }) => {
    const child = children.get(index);
    if (!child) return [];
    const { pauseConditions, stuck, stage, message } = child.status;
    const paused = pauseConditions.some(({ reason }) => reason !== "PromotionHold");
    // A note is cut short, so what a person must do is not left to the end of a long message.
    return paused || stuck || stage === "claim" ? `${name}: ${pauseMessage(child) ?? message}` : [];
  });
  return notes[0];
}
