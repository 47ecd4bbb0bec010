import { type StoredCampaign, withDefaultCampaignStatus } from "../../shared/core/campaign/campaign.ts";
import type { KubeObject } from "../../shared/core/kubernetes/objects.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import { issuedAt, withDefaultStatus } from "../../shared/core/model/origin.ts";
import { isFinal, type StoredRelease } from "../../shared/core/model/release.ts";
import { whyUnreadable } from "../../shared/core/release/status/readability.ts";
import { viewOr } from "../output/unreadable.ts";
import type { Address, Board, Detail, Summary } from "./api.ts";
import { campaignDetail, campaignSummary } from "./campaign-view.ts";
import { releaseDetail, releaseSummary } from "./release-view.ts";
import type { Sighting } from "./watch.ts";

const MAX_RECENT = 50;

export function board(sightings: readonly Sighting[], chosen: Partial<Address>, now: Instant): Board {
  const all = sightings.flatMap(summariesOf).sort((a, b) => b.since - a.since);
  const home = sightings.find(({ name }) => name === chosen.cluster);
  return {
    now,
    clusters: sightings.map(({ name, readAt, problem }) => ({ name, readAt, problem })),
    summaries: [...all.filter(({ active }) => active), ...all.filter(({ active }) => !active).slice(0, MAX_RECENT)],
    detail: home && detailOf(home, chosen, now),
  };
}

function summariesOf({ name: cluster, releases, campaigns }: Sighting): Summary[] {
  const summary = (object: StoredRelease | StoredCampaign, kind: Address["kind"], view: () => Summary): Summary =>
    viewOr(object, view, (why) => {
      const { namespace, name } = object.metadata;
      const address = { kind, cluster, namespace, name };
      return { address, phase: "Unreadable", active: !isFinal(object), since: issuedAt(object), progress: why };
    });
  return [
    ...campaigns.map((each) =>
      summary(each, "Campaign", () => campaignSummary(cluster, withDefaultCampaignStatus(each))),
    ),
    ...releases.map((each) => summary(each, "Release", () => releaseSummary(cluster, withDefaultStatus(each)))),
  ];
}

function detailOf(home: Sighting, { kind, namespace, name }: Partial<Address>, now: Instant): Detail | undefined {
  const isIt = ({ metadata }: KubeObject): boolean => metadata.namespace === namespace && metadata.name === name;
  const none = (): undefined => undefined;
  if (kind === "Campaign") {
    const campaign = home.campaigns.find(isIt);
    return (
      campaign &&
      viewOr<Detail | undefined>(
        campaign,
        () => campaignDetail(home.name, withDefaultCampaignStatus(campaign), now),
        none,
      )
    );
  }
  const release = home.releases.find(isIt);
  if (!release) return undefined;
  const neighbours = home.releases.filter((each) => each.metadata.namespace === namespace && !whyUnreadable(each));
  return viewOr<Detail | undefined>(
    release,
    () => releaseDetail(home.name, withDefaultStatus(release), neighbours, now),
    none,
  );
}
