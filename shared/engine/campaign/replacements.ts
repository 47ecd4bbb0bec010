import { orAfter } from "../../adapters/clusters/or-after.ts";
import { releasesOf } from "../../adapters/kube/releases.ts";
import type { Cell, ClusterStatus } from "../../contract/campaign-status.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import { type Campaign, SHIPPED, type StoredCampaign } from "../../core/campaign/campaign.ts";
import { newerReleaseError } from "../../core/campaign/children.ts";
import type { Member } from "../../core/campaign/members.ts";
import { withReplacedCells } from "../../core/campaign/replaced.ts";
import { cellOf, membersThatAre, withCells, withTrouble } from "../../core/campaign/visits.ts";
import { whyUnreadable } from "../../core/release/status/readability.ts";
import { checkedReleases } from "../inspect/replacements.ts";
import type { Cluster, Ports } from "../ports.ts";
import { NO_ANSWER } from "./observe.ts";
import { reach } from "./reach.ts";

const TIMEOUT = 10 * SECOND;

/** A succeeded Campaign, saying which of its targets no longer run its versions, and which could not be read. */
export async function checkedCampaign<C extends StoredCampaign>(ports: Ports, home: Cluster, stored: C): Promise<C> {
  if (stored.status?.phase !== "Succeeded" || whyUnreadable(stored)) return stored;
  const campaign = stored as Campaign;
  const rows = campaign.status.clusters.map((row) => {
    const unread = (why: string): ClusterStatus => withTrouble(row, why, ports.now());
    const checking = checkRow(ports, home, campaign, row).catch((error) => unread(messageOf(error)));
    return orAfter(TIMEOUT, checking, unread(NO_ANSWER));
  });
  return withReplacedCells(campaign, await Promise.all(rows), ports.now()) as C;
}

async function checkRow(ports: Ports, home: Cluster, campaign: Campaign, row: ClusterStatus): Promise<ClusterStatus> {
  const { kube } = reach(ports, { home, campaign }, row.cluster);
  const members = membersThatAre(campaign, row, SHIPPED);
  const check = async (member: Member): Promise<[Member, Partial<Cell>]> => {
    const stored = await releasesOf(kube, member.namespace, member.spec.target);
    const releases = await checkedReleases(kube, stored, ports.now());
    const own = releases.find(({ metadata }) => metadata.name === cellOf(row, member).release);
    if (own?.status?.replaced?.rolledBack) return [member, { state: "undone" }];
    // Once its Release has been pruned, only a later Release can show that a version has gone.
    const replaced = own ? own.status?.replaced : newerReleaseError(campaign, releases);
    return [member, replaced ? { state: "left", why: "releasedAgain" } : {}];
  };
  const cells = new Map(await Promise.all(members.map(check)));
  return withCells(row, members, (member) => cells.get(member) ?? {});
}
