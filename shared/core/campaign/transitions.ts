import type { CampaignEnding, CampaignStatus, Cell, ClusterStatus } from "../../contract/campaign-status.ts";
import { isDeleting } from "../kubernetes/objects.ts";
import { type Instant, iso } from "../kubernetes/time.ts";
import { withStatus } from "../model/release.ts";
import { ordersForRetry } from "../release/transitions.ts";
import { type Campaign, mapClusters, SHIPPED, withHistoryEntry } from "./campaign.ts";
import { clustersOf } from "./members.ts";
import { outcomeOf } from "./messages.ts";

export function enter(campaign: Campaign, stage: CampaignStatus["stage"], now: Instant): Campaign {
  // A PROMOTE ends one wait: an approval must not go on to end the wave's bake.
  const orders = { ...campaign.status.orders, pass: undefined };
  return withStatus(campaign, { stage, stageSince: iso(now), orders, round: undefined });
}

export function recordWave(campaign: Campaign, state: "started" | "released" | "baked", now: Instant): Campaign {
  const { attempt, step = 0 } = campaign.status;
  return withHistoryEntry(campaign, { type: "wave", at: iso(now), attempt, wave: step, state });
}

/** Goes to the first wave that has not baked, or ends if there is none. */
export function nextWave(current: Campaign, now: Instant): Campaign {
  const campaign = mapClusters(current, (row) => ({ ...row, metrics: undefined }));
  const { clusters } = campaign.status;
  const step = clusters.find(({ baked }) => !baked)?.wave;
  if (step !== undefined) return enter(withStatus(campaign, { step }), "approve", now);
  const { length } = clustersOf(campaign.spec);
  const reason = `Released to ${length === 1 ? "1 cluster" : `all ${length} clusters`}.`;
  return finish(withStatus(campaign, { ending: { phase: "Succeeded", reason, at: iso(now) } }), now);
}

/** Begins to abort the Campaign, which starts no Release from here on. */
export function beginStop(campaign: Campaign, ending: Omit<CampaignEnding, "at">, now: Instant): Campaign {
  const stopping = withStatus(campaign, {
    clusters: campaign.status.clusters.map((row) => ({ ...row, note: undefined })),
    ending: { ...ending, at: iso(now) },
    abortedAt: ending.phase === "Aborted" ? (campaign.status.abortedAt ?? iso(now)) : undefined,
    archived: undefined,
    pauseConditions: [],
    orders: { ...campaign.status.orders, full: undefined },
  });
  return enter(stopping, "stop", now);
}

/** Before anything has been started, a failure is a refusal. */
export function fail(campaign: Campaign, reason: string, now: Instant): Campaign {
  const { stage, attempt } = campaign.status;
  if (stage === "check") return beginStop(campaign, { phase: attempt === 1 ? "Failed" : "Aborted", reason }, now);
  const undo = campaign.spec.onFailure === "rollback" || undefined;
  return beginStop(campaign, { phase: "Aborted", reason, undo }, now);
}

export function finish(campaign: Campaign, now: Instant): Campaign {
  const { attempt, orders, ending } = campaign.status;
  const message = outcomeOf(campaign);
  const phase = ending?.phase ?? "Aborted";
  const ended = withHistoryEntry(campaign, { type: "outcome", at: iso(now), attempt, phase, message });
  return orders.retry && !isDeleting(campaign) ? retry(ended, now) : enter(withStatus(ended, { message }), "done", now);
}

/** Keeps what has shipped and baked, and checks the rest again. */
export function retry(campaign: Campaign, now: Instant): Campaign {
  const { attempt, orders, ending } = campaign.status;
  const fresh = withStatus(mapClusters(campaign, reopen), {
    attempt: attempt + 1,
    orders: ordersForRetry(orders, ending),
    abortedAt: undefined,
    archived: undefined,
    ending: undefined,
    step: undefined,
  });
  return enter(fresh, "check", now);
}

function reopen({ cluster, wave, checked, cells, baked }: ClusterStatus): ClusterStatus {
  if (cells.every(({ state }) => SHIPPED.includes(state))) return { cluster, wave, checked, cells, baked };
  const reopened = cells.map((cell): Cell => (SHIPPED.includes(cell.state) ? cell : { state: "waiting" }));
  return { cluster, wave, checked: 0, cells: reopened };
}
