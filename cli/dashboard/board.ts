import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { byAge, issuedAt, originOf } from "../../shared/core/model/origin.ts";
import { describeTarget, isFinal, type StoredRelease } from "../../shared/core/model/release.ts";
import { noEngineWarning } from "../../shared/core/release/status/liveness.ts";
import { whyUnreadable } from "../../shared/core/release/status/readability.ts";
import { describeEntry } from "../output/timeline.ts";
import { tryView, viewOr } from "../output/unreadable.ts";
import { isCampaign, type StoredResource } from "../resource.ts";
import { availableActions } from "./actions.ts";
import { type Address, type Board, type Detail, type Filter, GROUPS, type Summary } from "./api.ts";
import { campaignDetail } from "./campaign-view.ts";
import { matching } from "./filter.ts";
import { findingsOf } from "./findings.ts";
import { releaseDetail } from "./release-view.ts";
import { addressOf, summaryOf } from "./summary.ts";
import type { ClusterSnapshot } from "./watch.ts";

const MAX_RECENT = 50;

/** Makes the commands that a text suggests reach this cluster. */
export type Completer = (text: string, cluster: string) => string;

export function board(
  snapshots: readonly ClusterSnapshot[],
  query: Partial<Address> & Filter,
  complete: Completer,
  now: Instant,
): Board {
  const all = snapshots.flatMap((snapshot) => summariesOf(snapshot, now)).sort(byUrgency);
  const recent = all.filter(({ group }) => group === "recent").filter(matching(query));
  const home = snapshots.find(({ name }) => name === query.cluster);
  return {
    now,
    clusters: snapshots.map(({ name, readAt, problem, slow }) => ({ name, readAt, problem, slow })),
    summaries: [...all.filter(({ group }) => group !== "recent"), ...recent.slice(0, MAX_RECENT)],
    detail: home && detailOf(home, query, (text) => complete(text, home.name), now),
  };
}

/** With no engine everything has one concern, so one with a second has trouble of its own. */
function byUrgency(a: Summary, b: Summary): number {
  const troubles = ({ concerns }: Summary): number => concerns.filter(({ level }) => level === "trouble").length;
  return GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || troubles(b) - troubles(a) || b.since - a.since;
}

function summariesOf({ name: cluster, releases, campaigns }: ClusterSnapshot, now: Instant): Summary[] {
  const isLatest = latestAmong(releases);
  return [...campaigns, ...releases].map((stored) => {
    const unreadable = (why: string): Summary => {
      const active = !isFinal(stored);
      const nothing = { concerns: [], targets: [], images: [], keywords: [] };
      const state = { phase: "Unreadable", active, group: active ? "trouble" : "recent", progress: why } as const;
      return { ...nothing, ...state, address: addressOf(cluster, stored), since: issuedAt(stored) };
    };
    return viewOr(stored, (object) => summaryOf(cluster, object, isLatest(stored), now), unreadable);
  });
}

function latestAmong(releases: readonly StoredRelease[]): (object: StoredResource) => boolean {
  const latest = new Map<string, StoredRelease>();
  for (const release of releases) {
    const known = latest.get(describeTarget(release));
    if (!known || byAge(release, known) > 0) latest.set(describeTarget(release), release);
  }
  return (object) => isCampaign(object) || latest.get(describeTarget(object)) === object;
}

function detailOf(
  home: ClusterSnapshot,
  { kind, namespace, name }: Partial<Address>,
  complete: (text: string) => string,
  now: Instant,
): Detail | undefined {
  const all: readonly StoredResource[] = kind === "Campaign" ? home.campaigns : home.releases;
  const stored = all.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
  if (!stored) return undefined;
  const neighbours = home.releases.filter((each) => each.metadata.namespace === namespace && !whyUnreadable(each));
  return tryView(stored, (object): Detail => {
    const { action, actor, reason } = originOf(object);
    const noEngine = noEngineWarning(object, now);
    return {
      ...summaryOf(home.name, object, latestAmong(neighbours)(stored), now),
      message: complete(object.status.message),
      findings: findingsOf(object, now),
      noEngine: noEngine && complete(noEngine),
      origin: { action, actor, reason, at: issuedAt(object) },
      actions: availableActions(object, neighbours, now),
      history: object.status.history.map((entry) => ({
        at: instant(entry.at),
        text: complete(entryText(object, entry)),
      })),
      ...(isCampaign(object) ? campaignDetail(object, now) : releaseDetail(object)),
    };
  });
}

/** The page has charts, so an analysis is described without the terminal's sparklines. */
const entryText: typeof describeEntry = (object, entry) => {
  if (entry.type !== "analysis") return describeEntry(object, entry);
  const verdicts = entry.metrics.map(({ name, verdict }) => `${name} ${verdict}`).join(", ");
  return `${entry.step === undefined ? "Background analysis" : "Analysis"}: ${verdicts}`;
};
