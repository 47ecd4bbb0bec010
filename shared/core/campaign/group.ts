// One cluster's Releases on their way forward: started together, held at the barrier, promoted together.

import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { isAborting, isFinal, type Release } from "../model/release.ts";
import { pauseMessage } from "../release/pauses.ts";
import { type Campaign, IN_FLIGHT, SHIPPED } from "./campaign.ts";
import { childName, isAtBarrier, isPastBarrier, stateOf, withHold } from "./children.ts";
import { type Member, membersIn } from "./members.ts";
import {
  type Action,
  cellOf,
  errandFor,
  membersThatAre,
  noted,
  type Progress,
  SURVEYS_PER_VISIT,
  withCells,
} from "./visits.ts";

export type Children = ReadonlyMap<number, Release | undefined>;

/** The first group that has not shipped. */
function currentGroup(campaign: Campaign, site: ClusterStatus): Member[] {
  const members = membersIn(campaign, site.cluster);
  const open = members.filter((member) => !SHIPPED.includes(cellOf(site, member).state));
  const first = Math.min(...open.map(({ group }) => group));
  return members.filter(({ group }) => group === first);
}

/** Only records the intent. The Releases are made a hop later, so that an abort always knows of them. */
export function startGroup(campaign: Campaign, site: ClusterStatus): ClusterStatus {
  const waiting = currentGroup(campaign, site).filter((member) => cellOf(site, member).state === "waiting");
  return withCells(site, waiting, (member) => ({
    state: "starting",
    release: childName(campaign, site.cluster, member),
  }));
}

/** The cells as their Releases are now. */
export function withChildren(site: ClusterStatus, members: readonly Member[], children: Children): ClusterStatus {
  return withCells(site, members, (member) => {
    const child = children.get(member.index);
    if (child) return { state: stateOf(child), weight: isFinal(child) ? undefined : child.status.weight.actual };
    return cellOf(site, member).state === "starting" ? {} : { state: "failed", weight: undefined };
  });
}

export function advanceGroup(campaign: Campaign, before: ClusterStatus, children: Children, held: boolean): Progress {
  const flying = membersThatAre(campaign, before, IN_FLIGHT);
  const seen = withChildren(before, flying, children);
  const failure = flying.map((member) => failureOf(seen, member, children.get(member.index))).find(Boolean);
  if (failure) return { site: seen, actions: [], failure };
  const group = currentGroup(campaign, seen);
  const is = (member: Member, ...states: string[]): boolean => states.includes(cellOf(seen, member).state);
  // Once one has been promoted, no hold may keep the others from following.
  const underway = group.some((member) => {
    const child = children.get(member.index);
    return is(member, "succeeded") || (child !== undefined && isPastBarrier(child));
  });
  const holding = held && !underway;
  const go = !holding && group.every((member) => is(member, "passed", ...SHIPPED));
  const promoted = go ? group.filter((member) => is(member, "passed")) : [];
  const site = withCells(seen, promoted, () => ({ state: "promoting" }));
  const unmade = holding ? [] : flying.filter((member) => is(member, "starting"));
  const actions = [
    ...unmade.slice(0, SURVEYS_PER_VISIT).map((member) => errandFor(site, member, { verb: "start" })),
    ...flying.flatMap((member) => steer(before, site, member, children.get(member.index), holding)),
  ];
  return { site: noted(site, noteOf(flying, children)), actions };
}

function failureOf(site: ClusterStatus, member: Member, child: Release | undefined): string | undefined {
  const { state, release } = cellOf(site, member);
  if (!child) return state === "failed" ? `${member.name}: Release ${release} was deleted.` : undefined;
  return isAborting(child) ? `${member.name}: ${child.status.ending?.reason}` : undefined;
}

function steer(
  before: ClusterStatus,
  site: ClusterStatus,
  member: Member,
  child: Release | undefined,
  holding: boolean,
): Action[] {
  if (!child || isFinal(child)) return [];
  const object = withHold(child, holding);
  if (object) return [errandFor(site, member, { verb: "update", object })];
  const meant = [before, site].every((each) => cellOf(each, member).state === "promoting");
  return meant && isAtBarrier(child) ? [errandFor(site, member, { verb: "promote", step: child.status.step })] : [];
}

/** The word of a Release that somebody may have to see to. */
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
