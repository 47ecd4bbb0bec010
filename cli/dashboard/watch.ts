import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus } from "../../shared/adapters/kube/errors.ts";
import { MINUTE, SECOND } from "../../shared/contract/duration.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import type { Listing } from "../../shared/engine/inspect/inspector.ts";
import { explain } from "../exit.ts";
import { listResources } from "../input/subject.ts";
import type { Address, ClusterState } from "./api.ts";
import type { DashboardCluster } from "./clusters.ts";
import { campaignChecker, readChanges } from "./reading.ts";
import { wholeChosen } from "./whole.ts";

export interface ClusterSnapshot extends ClusterState, Listing {}

export interface Watch {
  /** The cluster's latest snapshot. A cluster that stops answering keeps what it last showed. */
  look(chosen?: Partial<Address>): Promise<ClusterSnapshot>;
  /** Makes the next call of `look` read the cluster. */
  expire(): void;
}

export interface WatchOptions {
  /** Every namespace without one. */
  readonly namespace?: string;
  readonly refresh: number;
  readonly now: () => Instant;
}

/** How long one slow cluster may keep a page waiting for the others. */
const SLOW_CLUSTER_WAIT = 400;

/** A reading this much older than `refresh` is no longer called live. */
const SLOW_AFTER = 8 * SECOND;

/** Only a read of everything shows that something finished has been deleted. */
const RESYNC_INTERVAL = 5 * MINUTE;

/** After a break this much longer than `refresh`, a whole Release may have come and gone unseen. */
const MAX_READ_GAP = 30 * SECOND;

/** Reads the cluster only when a page asks, and at most once per `refresh` for all pages. There is no timer to stop. */
export function watch({ name, inspector }: DashboardCluster, { namespace, refresh, now }: WatchOptions): Watch {
  let latest: ClusterSnapshot = { name, releases: [], campaigns: [] };
  let reading: Promise<void> | undefined;
  const withCheckedCampaign = campaignChecker(inspector, now);
  const patience = (work: Promise<void>): Promise<unknown> => Promise.race([work, sleep(SLOW_CLUSTER_WAIT)]);
  const withWholeChosen = wholeChosen(inspector, patience);
  let dueAt = 0;
  let fullAt = 0;
  const read = async (chosen?: Partial<Address>): Promise<void> => {
    dueAt = now() + refresh;
    try {
      const full = now() >= fullAt || now() - (latest.readAt ?? 0) > refresh + MAX_READ_GAP;
      const listing = full
        ? await listResources(inspector, namespace)
        : await readChanges(inspector, namespace, latest, chosen);
      if (full) fullAt = now() + RESYNC_INTERVAL;
      latest = { name, ...(await withCheckedCampaign(listing, chosen)), readAt: now() };
    } catch (error) {
      const hint = hasStatus(error, 403) && !namespace ? "; to show one namespace only, pass -n" : "";
      latest = { ...latest, problem: explain(error).message + hint };
    }
  };
  return {
    async look(query) {
      const chosen = query?.cluster === name ? query : undefined;
      if (!reading && now() >= dueAt) {
        reading = read(chosen).finally(() => {
          reading = undefined;
        });
      }
      if (reading) await patience(reading);
      const listing = await withWholeChosen(latest, chosen);
      const slow = latest.readAt !== undefined && now() - latest.readAt > refresh + SLOW_AFTER;
      return { ...latest, ...listing, slow };
    },
    expire() {
      dueAt = 0;
    },
  };
}
