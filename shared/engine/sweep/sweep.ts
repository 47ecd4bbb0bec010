import { listCampaigns } from "../../adapters/kube/campaigns.ts";
import { isRefusal, isStale } from "../../adapters/kube/errors.ts";
import { policiesOf, releasesOf, unarchivedReleases } from "../../adapters/kube/releases.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Stage } from "../../contract/stages.ts";
import { type Campaign, type StoredCampaign, withDefaultCampaignStatus } from "../../core/campaign/campaign.ts";
import { obsoleteCampaigns } from "../../core/campaign/pruning.ts";
import { isDeleting, type KubeObject } from "../../core/kubernetes/objects.ts";
import { iso } from "../../core/kubernetes/time.ts";
import { whyUnsweepable } from "../../core/model/engine-version.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import type { Marked } from "../../core/model/preflight.ts";
import { recordOn } from "../../core/model/record.ts";
import { isAborting, isFinal, type Release, type StoredRelease, withStatus } from "../../core/model/release.ts";
import { HOLD_LABEL } from "../../core/ownership/marks.ts";
import { withOwnRecord } from "../../core/release/copies.ts";
import { cleanUp, deadOwners } from "../../core/release/leftovers.ts";
import { prune } from "../../core/release/pruning.ts";
import { STAGES } from "../../core/release/stages/index.ts";
import { isBatonLost, resentBaton } from "../../core/release/status/baton.ts";
import { handOff, sendBaton } from "../hop/batons.ts";
import { applyEffects } from "../hop/effects.ts";
import { emptyOutbox, publish, withoutUnwanted } from "../hop/outbox.ts";
import { everywhere } from "../namespaces.ts";
import { listMarked, readLeftovers } from "../observe/marked.ts";
import type { Cluster, Ports } from "../ports.ts";
import { triggerChores } from "./triggers.ts";

export interface SweepReport {
  readonly cluster: string;
  readonly reachable: boolean;
  readonly active: number;
  readonly stalled: number;
  /** Chores that failed. The next sweep tries them again. */
  readonly failures: number;
  /** Some target has a trigger, so the cluster is worth watching between sweeps. */
  readonly triggered?: boolean;
}

const CONCURRENCY = 8;
const MAX_ARCHIVED = 200;
const MAX_PASSES = 6;

export function sweepAll(ports: Ports, surveyor?: Surveyor): Promise<SweepReport[]> {
  return Promise.all(ports.clusters.names.map((name) => sweep(ports, ports.clusters.get(name), surveyor)));
}

/** What a sweep needs to know of a cluster. */
export interface Survey {
  /** How many Releases are in flight, and how many Releases and Campaigns are stalled. */
  readonly active: number;
  readonly stalled: number;
  /** In flight, with a baton that may be lost. */
  readonly unattended: readonly (Release | Campaign)[];
  readonly finished: readonly (Release | Campaign)[];
  /** The uids in marks whose Release seems to be gone. */
  readonly deadOwners: readonly string[];
}

/** Gives undefined for a cluster that is out of reach. It reports each error, and never rejects. */
export type Surveyor = (cluster: Cluster, failed: (error: unknown) => undefined) => Promise<Survey | undefined>;

/** Never rejects, so that one cluster's trouble is not another's. */
export async function sweep(ports: Ports, cluster: Cluster, surveyor: Surveyor = surveyByLists): Promise<SweepReport> {
  let failures = 0;
  const failed = (error: unknown): undefined => {
    failures++;
    ports.log("error", "The sweep could not do a chore", { cluster: cluster.name, reason: messageOf(error) });
  };
  const survey = await surveyor(cluster, failed);
  if (!survey) return { cluster: cluster.name, reachable: false, active: 0, stalled: 0, failures };
  const policies = await triggerChores(ports, cluster).catch(failed);
  const chores = [
    ...survey.unattended.map((each) => () => resendLostBaton(ports, cluster, each)),
    ...(policies?.chores ?? []),
    ...survey.deadOwners.map((owner) => () => removeLeftovers(ports, cluster, owner)),
    ...survey.finished.slice(0, MAX_ARCHIVED).map((each) => () => archive(ports, cluster, each)),
  ].values();
  const work = async (): Promise<void> => {
    for (const chore of chores) await chore().catch((error) => isStale(error) || failed(error));
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
  const { active, stalled } = survey;
  return { cluster: cluster.name, reachable: true, active, stalled, failures, triggered: policies?.triggered };
}

export const surveyByLists: Surveyor = async (cluster, failed) => {
  // Releases come from the cache, so that history costs little. One that is out of date can only repeat an event.
  const [marked, stored] = await Promise.all([
    listMarked(cluster, HOLD_LABEL).catch(failed),
    listReleases(cluster, true).catch(failed),
  ]);
  if (!stored) return undefined;
  const isReadable = (object: StoredRelease | StoredCampaign): boolean => {
    const why = whyUnsweepable(object);
    if (why) failed(why);
    return why === undefined;
  };
  const releases = stored.filter(isReadable).map(withDefaultStatus);
  const unarchived = everywhere(cluster, (each) => listCampaigns(cluster.kube, each, "status.archived!=true"));
  const campaigns = ((await unarchived.catch(failed)) ?? []).filter(isReadable).map(withDefaultCampaignStatus);
  const all = [...campaigns, ...releases];
  return {
    active: releases.filter((each) => !isFinal(each)).length,
    stalled: all.filter(isStalled).length,
    unattended: all.filter((each) => !isFinal(each)),
    finished: all.filter(isFinal),
    deadOwners: marked ? deadOwners(objectsOf(marked), stored) : [],
  };
};

export function isStalled(object: Release | Campaign): boolean {
  const { stalled, stuck } = object.status as Partial<Release["status"] & Campaign["status"]>;
  return !isFinal(object) && (stalled ?? stuck?.overdue) === true;
}

function listReleases(cluster: Cluster, cached = false): Promise<StoredRelease[]> {
  return everywhere(cluster, (namespace) => unarchivedReleases(cluster.kube, namespace, cached));
}

function objectsOf({ objects, routes }: Marked): KubeObject[] {
  return [...objects, ...routes.map(({ object }) => object)];
}

/** Sends the baton of a Release or Campaign that is new, overdue, or deleted and not yet aborting. */
async function resendLostBaton(ports: Ports, cluster: Cluster, release: Release | Campaign): Promise<void> {
  const { baton, stage } = release.status;
  // A format 1 command line wrote no holder for a stage that it did not know.
  if (!baton.holder) {
    const holder = release.kind === "Campaign" ? "advance-campaign" : STAGES[stage as Stage].holder;
    const passed = withStatus(release, { baton: { seq: baton.seq + 1, holder, dueAt: iso(ports.now()) } });
    return void (await handOff(ports, cluster, passed));
  }
  const lost = isBatonLost(baton, ports.now());
  if (!lost && !(isDeleting(release) && !isAborting(release))) return;
  await sendBaton(ports, cluster, release, "now");
  if (!lost || baton.seq === 0) return;
  const { namespace, name } = release.metadata;
  ports.log("warn", "Sent a baton again", { cluster: cluster.name, namespace, release: name });
  await cluster.kube.update(withStatus(release, { baton: resentBaton(baton, ports.now()) }), { subresource: "status" });
}

/** Every pass reads the marks and then the Releases, since a dead owner comes back to life when it is resumed. */
async function removeLeftovers(ports: Ports, cluster: Cluster, owner: string): Promise<void> {
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const marked = await readLeftovers(cluster, owner);
    if (!deadOwners(objectsOf(marked), await listReleases(cluster)).includes(owner)) return;
    const { effects, again } = cleanUp(owner, marked, ports.now());
    await applyEffects(ports, cluster, effects);
    if (!again) return;
  }
}

/** Sends the last events of a finished Release or Campaign, and takes it off the sweep's list. */
async function archive(ports: Ports, cluster: Cluster, finished: Release | Campaign): Promise<void> {
  const wanted = withoutUnwanted(ports, finished);
  // It stays on the list until the courier is done, or a restart would never find its events.
  if (ports.courier && wanted.status.outbox?.length) return ports.courier(cluster, wanted);
  const object = await emptyOutbox(cluster, wanted, (event) => publish(ports, event));
  // It may have been resumed meanwhile.
  if (!isFinal(object)) return;
  const kept = await (object.kind === "Campaign"
    ? pruneCampaigns(ports, cluster, object as Campaign)
    : pruneHistory(cluster, object as Release));
  if (kept && isFinal(kept)) await cluster.kube.update(withStatus(kept, { archived: true }), { subresource: "status" });
}

/** Deletes the oldest finished Campaigns of this one's namespace, and never this one, which it gives back. */
async function pruneCampaigns({ now, log }: Ports, { kube, name }: Cluster, campaign: Campaign): Promise<Campaign> {
  const others = await listCampaigns(kube, campaign.metadata.namespace, "status.archived=true");
  const readable = others.filter((each) => !whyUnsweepable(each));
  try {
    for (const old of obsoleteCampaigns(readable, now())) await kube.delete(old);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    log("warn", "Old Campaigns were not deleted; run baton install", { cluster: name, reason: error.message });
  }
  return campaign;
}

/** Deletes the oldest Releases of this one's target. Gives this one as it is stored then, unless it was among them. */
async function pruneHistory({ kube }: Cluster, release: Release): Promise<Release | undefined> {
  const { metadata, spec } = release;
  const [releases, [policy]] = await Promise.all([
    releasesOf(kube, metadata.namespace, spec.target),
    policiesOf(kube, metadata.namespace, spec.target),
  ]);
  const readable = releases.filter((each) => !whyUnsweepable(each));
  const { obsolete, keeper } = prune(readable, policy?.spec.historyLimit);
  const written = keeper && !releases.includes(keeper) ? await kube.update(keeper) : undefined;
  for (const old of obsolete) await kube.delete(old);
  // Format 1 kept no record, and a backup needs one.
  const unrecorded = releases.filter((old) => old.status?.archived && old !== keeper && !recordOn(old));
  for (const old of unrecorded) if (!obsolete.includes(old)) await kube.update(withOwnRecord(old as Release));
  if (obsolete.some((each) => each.metadata.uid === metadata.uid)) return undefined;
  return written?.metadata.uid === metadata.uid ? withDefaultStatus(written) : release;
}
