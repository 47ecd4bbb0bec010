import type { CampaignSpec, Wave } from "../../contract/campaign-spec.ts";
import type { CampaignEntry, CampaignStatus, CellState, ClusterStatus } from "../../contract/campaign-status.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { jsonBytes } from "../kubernetes/values.ts";
import { originOf } from "../model/origin.ts";
import { type StoredRelease, withStatus } from "../model/release.ts";

/** As the API server has it: a Campaign that no function has seen yet has no status. */
export interface StoredCampaign extends KubeObject {
  readonly metadata: StoredRelease["metadata"];
  readonly spec: CampaignSpec;
  readonly status?: CampaignStatus;
}

export interface Campaign extends StoredCampaign {
  readonly status: CampaignStatus;
}

/** A Release may exist for these, and has not finished. */
export const IN_FLIGHT: readonly CellState[] = ["starting", "running", "passed", "promoting"];

/** These run what the Campaign wants them to. */
export const SHIPPED: readonly CellState[] = ["succeeded", "unchanged", "skipped"];

const MAX_HISTORY_BYTES = 32 * 1024;

/** The Campaign with a first status, if no function has seen it yet. Its grid is laid out once its spec is checked. */
export function withDefaultCampaignStatus(campaign: StoredCampaign): Campaign {
  if (campaign.status?.baton) return campaign as Campaign;
  const origin = originOf(campaign);
  const at = campaign.metadata.creationTimestamp ?? origin.issuedAt;
  return {
    ...campaign,
    status: {
      phase: "Pending",
      message: "Waiting to be checked.",
      clusters: [],
      pauseConditions: [],
      history: [{ type: "command", at, ...origin, result: "applied" }],
      conditions: [],
      baton: { seq: 0, holder: "advance-campaign", dueAt: at },
      stage: "check",
      stageSince: at,
      movedAt: at,
      attempt: 1,
      orders: {},
    },
  };
}

export function has({ cells }: ClusterStatus, states: readonly CellState[]): boolean {
  return cells.some(({ state }) => states.includes(state));
}

export function isShipped({ cells }: ClusterStatus): boolean {
  return cells.every(({ state }) => SHIPPED.includes(state));
}

export function currentWave({ spec, status }: Campaign): Wave | undefined {
  return spec.waves[status.step ?? -1];
}

export function currentClusters({ status }: Campaign): ClusterStatus[] {
  return status.clusters.filter(({ wave }) => wave === status.step);
}

export function mapClusters(campaign: Campaign, change: (row: ClusterStatus) => ClusterStatus): Campaign {
  return withStatus(campaign, { clusters: campaign.status.clusters.map(change) });
}

/** "2/3", counted from 1. */
export function waveCount({ spec, status }: Campaign): string {
  return `${(status.step ?? -1) + 1}/${spec.waves.length}`;
}

/** "2 of 3 (europe)". The status counts waves from 0, and people from 1. */
export function describeWave({ waves }: CampaignSpec, index: number): string {
  const name = waves[index]?.name;
  return `${index + 1} of ${waves.length}${name ? ` (${name})` : ""}`;
}

/** The oldest entries make room, but never the first, which says who started the Campaign. */
export function withHistoryEntry(campaign: Campaign, entry: CampaignEntry): Campaign {
  const history = [...campaign.status.history, entry];
  while (history.length > 2 && jsonBytes(history) > MAX_HISTORY_BYTES) history.splice(1, 1);
  return withStatus(campaign, { history });
}
