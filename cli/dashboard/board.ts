import type { Instant } from "../../shared/core/kubernetes/time.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { issuedAt } from "../../shared/core/model/origin.ts";
import { isFinal } from "../../shared/core/model/release.ts";
import { whyUnreadable } from "../../shared/core/release/status/readability.ts";
import { describeEntry } from "../output/timeline.ts";
import { viewOr } from "../output/unreadable.ts";
import { isCampaign, type Resource, type StoredResource } from "../resource.ts";
import { availableActions } from "./actions.ts";
import type { Address, Board, Detail, Summary } from "./api.ts";
import { campaignDetail } from "./campaign-view.ts";
import { releaseDetail } from "./release-view.ts";
import { addressOf, summaryOf } from "./summary.ts";
import type { ClusterSnapshot } from "./watch.ts";

const MAX_RECENT = 50;

export function board(snapshots: readonly ClusterSnapshot[], chosen: Partial<Address>, now: Instant): Board {
  const all = snapshots.flatMap(summariesOf).sort((a, b) => b.since - a.since);
  const home = snapshots.find(({ name }) => name === chosen.cluster);
  return {
    now,
    clusters: snapshots.map(({ name, readAt, problem }) => ({ name, readAt, problem })),
    summaries: [...all.filter(({ active }) => active), ...all.filter(({ active }) => !active).slice(0, MAX_RECENT)],
    detail: home && detailOf(home, chosen, now),
  };
}

function summariesOf({ name: cluster, releases, campaigns }: ClusterSnapshot): Summary[] {
  return [...campaigns, ...releases].map((stored) => {
    const unreadable = (why: string): Summary => {
      const address = addressOf(cluster, stored);
      return { address, phase: "Unreadable", active: !isFinal(stored), since: issuedAt(stored), progress: why };
    };
    return viewOr(stored, (object) => summaryOf(cluster, object), unreadable);
  });
}

function detailOf(
  home: ClusterSnapshot,
  { kind, namespace, name }: Partial<Address>,
  now: Instant,
): Detail | undefined {
  const all: readonly StoredResource[] = kind === "Campaign" ? home.campaigns : home.releases;
  const stored = all.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
  const neighbours = home.releases.filter((each) => each.metadata.namespace === namespace && !whyUnreadable(each));
  const view = (object: Resource): Detail => ({
    ...summaryOf(home.name, object),
    message: object.status.message,
    actions: availableActions(object, neighbours, now),
    history: object.status.history.map((entry) => ({ at: instant(entry.at), text: entryText(object, entry) })),
    ...(isCampaign(object) ? campaignDetail(object, now) : releaseDetail(object)),
  });
  return stored && viewOr<Detail | undefined>(stored, view, () => undefined);
}

/** The page has charts, so an analysis is described without the terminal's sparklines. */
const entryText: typeof describeEntry = (object, entry) => {
  if (entry.type !== "analysis") return describeEntry(object, entry);
  const verdicts = entry.metrics.map(({ name, verdict }) => `${name} ${verdict}`).join(", ");
  return `${entry.step === undefined ? "Background analysis" : "Analysis"}: ${verdicts}`;
};
