// A process whose config lacks a provider, a hook or a cluster must not judge what names it.

import { orAfter } from "../../adapters/clusters/or-after.ts";
import { SECOND } from "../../contract/duration.ts";
import { BadInput } from "../../contract/problems.ts";
import { missingProviders, missingProvidersAndHooks } from "../../core/analysis/checks.ts";
import { type Campaign, has, isShipped } from "../../core/campaign/campaign.ts";
import { isSameRow, membersIn, rowsOf } from "../../core/campaign/members.ts";
import { isChecked } from "../../core/campaign/visits.ts";
import { isPausedByUser } from "../../core/model/pauses.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import { isAborting, type Release, withoutPolicySettings } from "../../core/model/release.ts";
import { reads } from "../../core/release/queries.ts";
import { reach } from "../../engine/campaign/reach.ts";
import { readResolution } from "../../engine/observe/resolution.ts";
import type { Cluster, Ports } from "../../engine/ports.ts";
import { catalogOf } from "../../engine/ports.ts";

const TIMEOUT = 6 * SECOND;

/** What this process lacks of all that a Release names, itself or through its policy. */
export async function lackedByRelease(ports: Ports, cluster: Cluster, release: Release): Promise<string[]> {
  if (isAborting(release)) return [];
  if (release.status.claim) return missingProvidersAndHooks(release.spec, catalogOf(ports));
  return lackedByProposal(ports, cluster, withoutPolicySettings(release));
}

async function lackedByProposal(ports: Ports, cluster: Cluster, proposal: Proposal): Promise<string[]> {
  // What a policy forbids, it forbids whatever the config.
  const resolving = proposal.spec.strategy ? undefined : readResolution(cluster, proposal).catch(orNoSettings);
  return missingProvidersAndHooks({ ...proposal.spec, ...(await resolving)?.settings }, catalogOf(ports));
}

function orNoSettings(error: unknown): undefined {
  if (!(error instanceof BadInput)) throw error;
}

/** Whether the Release's next hop checks or calls providers and hooks. */
export function usesProviders(release: Release): boolean {
  return reads(release, "preflight") || release.status.baton.holder === "run-analysis";
}

/** What this process lacks of all that a Campaign has yet to use. A cluster that does not answer counts as no lack. */
export async function lackedByCampaign(ports: Ports, home: Cluster, campaign: Campaign): Promise<string[]> {
  const { spec, status } = campaign;
  const open = rowsOf(spec).map(async (place) => {
    const { cluster: name } = place;
    const row = status.clusters.find((each) => isSameRow(each, place));
    if (row?.baked) return [];
    const cluster = await (async () => reach(ports, { home, campaign }, name))().catch(() => undefined);
    if (!cluster) return [`cluster "${name}"`];
    const members = (row && isShipped(row) ? [] : membersIn(campaign, place)).map(({ name, namespace, spec }) =>
      lackedByProposal(ports, cluster, { metadata: { name, namespace, uid: "" }, spec }).catch(() => []),
    );
    return (await orAfter(TIMEOUT, Promise.all(members), [])).flat();
  });
  const bakes = spec.waves.slice(status.step ?? 0).flatMap(({ analysis }) => analysis ?? []);
  const lacked = [...missingProviders(bakes, catalogOf(ports)), ...(await Promise.all(open))];
  return [...new Set(lacked.flat())];
}

/** Whether the Campaign's next hop only stops or pauses its Releases, and so checks, starts and measures nothing. */
export function onlyStops(campaign: Campaign): boolean {
  const { ending, stage, clusters } = campaign.status;
  const quiet = clusters.every((row) => isChecked(row) && !has(row, ["starting"]));
  return ending !== undefined || (isPausedByUser(campaign) && ["approve", "release"].includes(stage) && quiet);
}

export function leftToEngine(subject: string, lacked: readonly string[]): string {
  return `The config here has no ${lacked.join(" or ")}, so ${subject} is left to an engine that has.`;
}

export function cannotRun(subject: string, lacked: readonly string[]): BadInput {
  const cause = `${subject} needs ${lacked.join(" and ")}, which the config here lacks`;
  return new BadInput(`${cause}; pass --config, or follow an engine's work with: baton wait`);
}
