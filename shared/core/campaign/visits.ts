// `status.clusters` is a grid, with a row for each cluster of each wave and a cell for each release. A hop reconciles a batch of
// rows: it observes their clusters, decides, and runs actions. A round of hops covers every row that needs it.

import type { Cell, CellState, ClusterStatus } from "../../contract/campaign-status.ts";
import { SECOND } from "../../contract/duration.ts";
import type { Sample, Window } from "../analysis/metric.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import type { LiveTarget } from "../model/observed.ts";
import type { Release, StoredRelease } from "../model/release.ts";
import { clipMessage, inCluster } from "../model/suggestions.ts";
import { type Campaign, has, IN_FLIGHT } from "./campaign.ts";
import type { Member, RowRef } from "./members.ts";
import { membersIn } from "./members.ts";

const CLUSTERS_PER_HOP = 10;

/** Releases checked or started in one cluster in one hop. The preflight of each takes about ten calls. */
export const PREFLIGHTS_PER_HOP = 5;

/** How long a cluster that cannot be reached holds up waves other than its own. */
const GRACE = 30 * SECOND;

const MAX_NOTE = 300;

/** A target that has been released, and is to be rolled back or confirmed. */
export interface ReleasedTarget extends LiveTarget {
  readonly releases: readonly StoredRelease[];
}

export interface Measured {
  readonly metric: number;
  readonly window: Window;
  readonly sample: Sample;
}

/** What a hop read of one cluster. The maps are by a member's index. */
export interface ClusterObservation extends RowRef {
  /** The cluster could not be read, so the maps say nothing. */
  readonly trouble?: string;
  /** A check failed. */
  readonly refusal?: string;
  readonly checked?: number;
  readonly children?: ReadonlyMap<number, Release | undefined>;
  readonly targets?: ReadonlyMap<number, ReleasedTarget>;
  readonly measured?: readonly Measured[];
}

export type Operation =
  | { readonly verb: "start" | "abort" | "rollBack" }
  /** Takes the name of a Release that may never have been made, so that a stalled handler's START finds it taken. */
  | { readonly verb: "fence" }
  | { readonly verb: "promote"; readonly step: number | undefined }
  | { readonly verb: "update"; readonly object: Release };

export type Action = Operation & RowRef & { readonly member: Member; readonly release: string };

/** An action that failed. After a refusal there is no use in trying again. */
export interface ActionError {
  readonly action: Action;
  readonly why: string;
  readonly refused: boolean;
}

/** What reconciling one cluster comes to: its new row, and the actions to run there. */
export interface ClusterResult {
  readonly row: ClusterStatus;
  readonly actions: readonly Action[];
  /** Why the Campaign cannot go on. */
  readonly failure?: string;
}

export function isChecked({ checked, cells }: ClusterStatus): boolean {
  return checked >= cells.length;
}

export function needsReconcile({ status: { stage, step } }: Campaign, row: ClusterStatus): boolean {
  if (stage === "stop" || stage === "done") return has(row, [...IN_FLIGHT, "undoing"]);
  return !isChecked(row) || has(row, IN_FLIGHT) || (stage === "bake" && row.wave === step && !row.baked);
}

/** The clusters for this hop, and the rest of the round. Failing ones go last and apart, to delay no other. */
export function nextBatch(campaign: Campaign): { readonly rows: ClusterStatus[]; readonly round?: number[] } {
  const { clusters, round } = campaign.status;
  const due = clusters.filter((row, index) => (round?.includes(index) ?? true) && needsReconcile(campaign, row));
  const healthy = due.filter(({ trouble }) => !trouble);
  const rows = (healthy.length > 0 ? healthy : due).slice(0, CLUSTERS_PER_HOP);
  const rest = due.filter((row) => !rows.includes(row)).map((row) => clusters.indexOf(row));
  return { rows, round: rest.length > 0 ? rest : undefined };
}

export function withTrouble(row: ClusterStatus, why: string, now: Instant, before: ClusterStatus = row): ClusterStatus {
  return {
    ...row,
    trouble: { since: before.trouble?.since ?? iso(now), why: clipMessage(inCluster(why, row.cluster), MAX_NOTE) },
  };
}

export function isUnreachable({ trouble }: ClusterStatus, now: Instant): boolean {
  return trouble !== undefined && now - instant(trouble.since) >= GRACE;
}

export function withNote(row: ClusterStatus, note: string | undefined): ClusterStatus {
  return { ...row, note: note && clipMessage(inCluster(note, row.cluster), MAX_NOTE) };
}

export function cellOf({ cells }: ClusterStatus, { index }: Member): Cell {
  return cells[index] ?? { state: "skipped" };
}

/** The cluster's members whose cells are in one of these states. */
export function membersThatAre(campaign: Campaign, row: ClusterStatus, states: readonly CellState[]): Member[] {
  return membersIn(campaign, row).filter((member) => states.includes(cellOf(row, member).state));
}

export function withCells(
  row: ClusterStatus,
  members: readonly Member[],
  change: (member: Member) => Partial<Cell>,
): ClusterStatus {
  const cells = [...row.cells];
  for (const member of members) cells[member.index] = { ...cellOf(row, member), ...change(member) };
  return { ...row, cells };
}

export function actionFor(row: ClusterStatus, member: Member, operation: Operation): Action {
  return { ...operation, cluster: row.cluster, wave: row.wave, member, release: cellOf(row, member).release ?? "" };
}
