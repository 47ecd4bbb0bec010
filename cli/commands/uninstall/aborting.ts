import { describeObject } from "../../../infra/kubernetes/installed.ts";
import { getCampaign } from "../../../shared/adapters/kube/campaigns.ts";
import { BadInput, refusalBy } from "../../../shared/contract/problems.ts";
import { type Campaign, withDefaultCampaignStatus } from "../../../shared/core/campaign/campaign.ts";
import { isChild } from "../../../shared/core/campaign/children.ts";
import { unsettledRows } from "../../../shared/core/campaign/stop.ts";
import { isDeleting } from "../../../shared/core/kubernetes/objects.ts";
import { isFinal, type StoredRelease } from "../../../shared/core/model/release.ts";
import { isDue } from "../../../shared/core/release/status/baton.ts";
import { reach } from "../../../shared/engine/campaign/reach.ts";
import { campaignReconciler } from "../../../shared/engine/campaign/reconciler.ts";
import { stepMessage } from "../../../shared/engine/hop/batons.ts";
import { hop } from "../../../shared/engine/hop/hop.ts";
import type { Cluster, Ports } from "../../../shared/engine/ports.ts";
import { handleRequest } from "../../../shared/engine/requests/requests.ts";
import { hopDirectly } from "../../../shared/hosts/direct/direct.ts";
import { EXIT, explain, Stop } from "../../exit.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { releasesIn } from "../run/campaign.ts";
import { directNotifier } from "../run/events.ts";
import { issue } from "../send/sending.ts";
import { inFlight } from "./in-flight.ts";

/** Throws unless this machine knows, and may enter, every cluster in which the Campaign has something to take back. */
export function checkAbortable(session: Session, home: Cluster, campaign: Campaign): void {
  for (const { cluster } of unsettledRows(campaign)) {
    const refusal = refusalBy(() => reach(portsFor(session, home), { home, campaign }, cluster));
    if (refusal === undefined) continue;
    const { namespace, name } = campaign.metadata;
    const cause = `${describeObject(campaign)} cannot be aborted in cluster ${cluster} from here (${refusal})`;
    const fix = `Give the engine's --config, or first have the engine end it: baton abort campaign/${name} -n ${namespace}`;
    throw new Stop(EXIT.couldNotAct, `nothing was changed, since ${cause}.\n${fix}`);
  }
}

/** Gives a function that takes one round of aborting whatever is in flight, and returns true once nothing is. */
export function aborter(session: Session, home: Cluster): () => Promise<boolean> {
  const ports = portsFor(session, home);
  const aborted = new Set<string>();
  const said = new Set<string>();
  const warn = (text: string): void => {
    if (!said.has(text)) say(session.terminal.stderr, text);
    said.add(text);
  };
  const abort = async (object: Campaign | StoredRelease): Promise<void> => {
    const { namespace, name, uid } = object.metadata;
    if (aborted.has(uid) || isDeleting(object)) return;
    warn(`Aborting ${describeObject(object)}`);
    const kind = object.kind === "Campaign" ? "Campaign" : "Release";
    const request = issue(session, { action: "ABORT", kind, namespace, name }, { reason: "baton uninstall" });
    // A Release that can no longer be aborted is reconciled to its end instead.
    await handleRequest(ports, request).catch((error) => error instanceof BadInput || Promise.reject(error));
    aborted.add(uid);
  };
  return async () => {
    const { campaigns, releases } = await inFlight(home.kube);
    // A Campaign aborts its own Releases, and must be left to finish its rollbacks.
    const loose = releases.filter((release) => !campaigns.some((campaign) => isChild(campaign, release)));
    // All before any hop, or one that is queued would claim the target as it comes free.
    for (const object of [...campaigns, ...loose]) await abort(object);
    for (const campaign of campaigns) await driveCampaign(session, home, campaign, warn);
    for (const release of releases) await driveRelease(session, home, release);
    return campaigns.length + releases.length === 0;
  };
}

/** The session's ports, with `home` as the default cluster and without the config's limit on its namespaces. */
function portsFor({ ports }: Session, home: Cluster): Ports {
  const get = (name = home.name): Cluster => (name === home.name ? home : ports.clusters.get(name));
  return { ...ports, clusters: { names: [home.name], get } };
}

/** Takes the Campaign's hop if that is due, and those of its Releases in other clusters. */
async function driveCampaign(
  session: Session,
  home: Cluster,
  { metadata: { namespace, name } }: Campaign,
  warn: (text: string) => void,
): Promise<void> {
  const ports = portsFor(session, home);
  const read = (): Promise<Campaign | undefined> =>
    getCampaign(home.kube, namespace, name).then((stored) => stored && withDefaultCampaignStatus(stored));
  const before = await read();
  if (before && isDue(before, ports.now())) await hop(ports, campaignReconciler, stepMessage(home, before));
  const campaign = await read();
  if (!campaign) return;
  const visit = async (there: string): Promise<void> => {
    const cluster = reach(ports, { home, campaign }, there);
    for (const release of await releasesIn(cluster, campaign))
      if (!isFinal(release)) await driveRelease(session, cluster, release);
  };
  const abroad = unsettledRows(campaign).filter(({ cluster }) => cluster !== home.name);
  // One cluster that does not answer holds up no other.
  await Promise.all(
    abroad.map(({ cluster }) =>
      visit(cluster).catch((error) => warn(`Still trying in cluster ${cluster}: ${explain(error).message}`)),
    ),
  );
  await reportIfFinal(session, home, campaign);
}

async function driveRelease(session: Session, cluster: Cluster, { metadata }: StoredRelease): Promise<void> {
  const release = await hopDirectly(portsFor(session, cluster), cluster, metadata.namespace, metadata.name);
  if (release) await reportIfFinal(session, cluster, release);
}

async function reportIfFinal(session: Session, cluster: Cluster, object: Campaign | StoredRelease): Promise<void> {
  if (!isFinal(object)) return;
  await directNotifier(session, cluster).finish(object);
  say(session.terminal.stdout, `${describeObject(object)} ${object.status?.phase}`);
}
