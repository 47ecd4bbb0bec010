import type { StoredCampaign } from "../../shared/core/campaign/campaign.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import { describeTarget, isFinal, type StoredRelease } from "../../shared/core/model/release.ts";
import type { Inspector, Listing } from "../../shared/engine/inspect/inspector.ts";
import type { StoredResource } from "../resource.ts";
import type { Address } from "./api.ts";

/** More finished objects than this are too many to list at each refresh. */
const MAX_UNARCHIVED = 100;

/** Milliseconds between checks of a succeeded Campaign, for each of its targets. Each takes two reads. */
const CHECK_INTERVAL_PER_TARGET = 250;

/** Brings a listing up to date without reading the history again. */
export async function readChanges(
  inspector: Inspector,
  namespace: string | undefined,
  known: Listing,
  chosen?: Partial<Address>,
): Promise<Listing> {
  // The wider scope also catches what began and ended between two reads. But where no sweep runs, it is everything.
  const unarchived = [...known.releases, ...known.campaigns].filter((each) => isFinal(each) && !each.status?.archived);
  const recent = await inspector.recent(namespace, unarchived.length > MAX_UNARCHIVED ? "unfinished" : "unarchived");
  const [releases, campaigns] = await Promise.all([
    merge(known.releases, recent.releases, inspector.release),
    merge(known.campaigns, recent.campaigns, inspector.campaign),
  ]);
  // A Release that has just succeeded replaces an earlier one, and any edit may replace the one that is on show.
  const before = new Set(known.releases.filter(hasSucceeded).map(({ metadata }) => metadata.uid));
  const isNew = ({ metadata, status }: StoredRelease): boolean =>
    status?.claim !== undefined && !before.has(metadata.uid);
  const moved = releases.filter((each) => hasSucceeded(each) && (isNew(each) || isChosen(each, chosen)));
  if (moved.length === 0) return { releases, campaigns };
  const targets = new Map(moved.map((each) => [describeTarget(each), each]));
  const fresh = await Promise.all(
    [...targets.values()].map(({ metadata, spec }) => inspector.releases(metadata.namespace, spec.target)),
  );
  const others = releases.filter((each) => !targets.has(describeTarget(each)));
  return { releases: [...others, ...fresh.flat()], campaigns };
}

/** Checks whether the selected Campaign's targets still run its versions, which a list of Campaigns does not tell. */
export function campaignChecker(
  inspector: Inspector,
  now: () => Instant,
): (listing: Listing, chosen?: Partial<Address>) => Promise<Listing> {
  let last: { readonly campaign: StoredCampaign; readonly until: Instant } | undefined;
  const check = async (stored: StoredCampaign): Promise<StoredCampaign> => {
    const { namespace, name, uid } = stored.metadata;
    if (last?.campaign.metadata.uid === uid && hasSucceeded(last.campaign) && now() < last.until) return last.campaign;
    const cells = stored.status?.clusters.flatMap((clusterStatus) => clusterStatus.cells).length ?? 0;
    last = {
      campaign: (await inspector.campaign(namespace, name)) ?? stored,
      until: now() + cells * CHECK_INTERVAL_PER_TARGET,
    };
    return last.campaign;
  };
  return async (listing, chosen) => {
    const checked = listing.campaigns.map((each) =>
      hasSucceeded(each) && isChosen(each, chosen) ? check(each) : each,
    );
    return { ...listing, campaigns: await Promise.all(checked) };
  };
}

function hasSucceeded({ status }: StoredResource): boolean {
  return status?.phase === "Succeeded";
}

export function isChosen({ kind, metadata }: StoredResource, chosen?: Partial<Address>): boolean {
  return (
    chosen !== undefined &&
    kind === chosen.kind &&
    metadata.namespace === chosen.namespace &&
    metadata.name === chosen.name
  );
}

async function merge<T extends StoredResource>(
  known: readonly T[],
  recent: readonly T[],
  get: (namespace: string, name: string) => Promise<T | undefined>,
): Promise<T[]> {
  const keyOf = ({ metadata }: T): string => `${metadata.namespace}/${metadata.name}`;
  const listed = new Set(recent.map(keyOf));
  const others = known.filter((each) => !listed.has(keyOf(each)));
  // What was active and is no longer listed has ended, or has been deleted.
  const ended = await Promise.all(
    others.filter((each) => !isFinal(each)).map(({ metadata }) => get(metadata.namespace, metadata.name)),
  );
  return [...others.filter(isFinal), ...ended.filter((each) => each !== undefined), ...recent];
}
