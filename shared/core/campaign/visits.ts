// A hop visits a few clusters: it looks, decides, and runs errands. A round of hops gets to all that need it.

import type { Cell, CellState, ClusterStatus } from "../../contract/campaign-status.ts";
import { SECOND } from "../../contract/duration.ts";
import { clip } from "../../contract/problems.ts";
import type { Sample, Window } from "../analysis/metric.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import type { LiveTarget } from "../model/observed.ts";
import type { Release, StoredRelease } from "../model/release.ts";
import { type Campaign, has, IN_FLIGHT } from "./campaign.ts";
import type { Member } from "./members.ts";
import { membersIn } from "./members.ts";

const CLUSTERS_PER_HOP = 10;

/** Checks and starts in one visit. Each surveys a target, which takes about ten calls. */
export const SURVEYS_PER_VISIT = 5;

/** How long a cluster that cannot be reached holds up waves other than its own. */
const GRACE = 30 * SECOND;

const MAX_NOTE = 300;

/** A target that has been released, and is to be rolled back or confirmed. */
export interface Past extends LiveTarget {
  readonly releases: readonly StoredRelease[];
}

export interface Measured {
  readonly metric: number;
  readonly window: Window;
  readonly sample: Sample;
}

/** What a visit found. The maps are by a member's index. */
export interface ClusterObservation {
  readonly cluster: string;
  /** The cluster could not be read, so the maps say nothing. */
  readonly trouble?: string;
  /** A check failed. */
  readonly refusal?: string;
  readonly checked?: number;
  readonly children?: ReadonlyMap<number, Release | undefined>;
  readonly pasts?: ReadonlyMap<number, Past>;
  readonly measured?: readonly Measured[];
}

export type Deed =
  | { readonly verb: "start" | "abort" | "rollBack" }
  /** Takes the name of a Release that may never have been made, so that a stalled handler's START finds it taken. */
  | { readonly verb: "fence" }
  | { readonly verb: "promote"; readonly step: number | undefined }
  | { readonly verb: "update"; readonly object: Release };

export type Action = Deed & { readonly cluster: string; readonly member: Member; readonly release: string };

/** An errand that was not done. After a refusal there is no use in trying again. */
export interface ActionError {
  readonly action: Action;
  readonly why: string;
  readonly refused: boolean;
}

/** What one cluster's visit comes to. */
export interface Progress {
  readonly site: ClusterStatus;
  readonly actions: readonly Action[];
  /** Why the Campaign cannot go on. */
  readonly failure?: string;
}

export function isChecked({ checked, cells }: ClusterStatus): boolean {
  return checked >= cells.length;
}

export function needsVisit({ status: { stage, step } }: Campaign, site: ClusterStatus): boolean {
  if (stage === "stop" || stage === "done") return has(site, [...IN_FLIGHT, "undoing"]);
  return !isChecked(site) || has(site, IN_FLIGHT) || (stage === "bake" && site.wave === step && !site.baked);
}

/** The clusters for this hop, and the rest of the round. Those in trouble go last and apart, so they delay no other. */
export function agenda(campaign: Campaign): { readonly sites: ClusterStatus[]; readonly round?: number[] } {
  const { clusters, round } = campaign.status;
  const due = clusters.filter((site, index) => (round?.includes(index) ?? true) && needsVisit(campaign, site));
  const well = due.filter(({ trouble }) => !trouble);
  const sites = (well.length > 0 ? well : due).slice(0, CLUSTERS_PER_HOP);
  const rest = due.filter((site) => !sites.includes(site)).map((site) => clusters.indexOf(site));
  return { sites, round: rest.length > 0 ? rest : undefined };
}

export function troubled(site: ClusterStatus, why: string, now: Instant, before: ClusterStatus = site): ClusterStatus {
  return { ...site, trouble: { since: before.trouble?.since ?? iso(now), why: clip(why, MAX_NOTE) } };
}

export function isLost({ trouble }: ClusterStatus, now: Instant): boolean {
  return trouble !== undefined && now - instant(trouble.since) >= GRACE;
}

export function noted(site: ClusterStatus, note: string | undefined): ClusterStatus {
  return { ...site, note: note && clip(note, MAX_NOTE) };
}

export function cellOf({ cells }: ClusterStatus, { index }: Member): Cell {
  return cells[index] ?? { state: "skipped" };
}

/** The cluster's members whose cells are in one of these states. */
export function membersThatAre(campaign: Campaign, site: ClusterStatus, states: readonly CellState[]): Member[] {
  return membersIn(campaign, site.cluster).filter((member) => states.includes(cellOf(site, member).state));
}

export function withCells(
  site: ClusterStatus,
  members: readonly Member[],
  change: (member: Member) => Partial<Cell>,
): ClusterStatus {
  const cells = [...site.cells];
  for (const member of members) cells[member.index] = { ...cellOf(site, member), ...change(member) };
  return { ...site, cells };
}

export function errandFor(site: ClusterStatus, member: Member, deed: Deed): Action {
  return { ...deed, cluster: site.cluster, member, release: cellOf(site, member).release ?? "" };
}
