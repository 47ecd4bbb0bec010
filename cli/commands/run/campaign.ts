import { getCampaign } from "../../../shared/adapters/kube/campaigns.ts";
import { unarchivedReleases } from "../../../shared/adapters/kube/releases.ts";
import { SECOND } from "../../../shared/contract/duration.ts";
import type { Received } from "../../../shared/contract/requests.ts";
import {
  type Campaign,
  has,
  IN_FLIGHT,
  type StoredCampaign,
  withDefaultCampaignStatus,
} from "../../../shared/core/campaign/campaign.ts";
import { isChild } from "../../../shared/core/campaign/children.ts";
import { membersIn } from "../../../shared/core/campaign/members.ts";
import { withDefaultStatus } from "../../../shared/core/model/origin.ts";
import { isAborting, isFinal, type Reconciled, type Release } from "../../../shared/core/model/release.ts";
import { isRollback } from "../../../shared/core/release/commands/rollback-plan.ts";
import { reach } from "../../../shared/engine/campaign/reach.ts";
import { checkedCampaign } from "../../../shared/engine/campaign/replacements.ts";
import type { Cluster } from "../../../shared/engine/ports.ts";
import type { Receipt } from "../../../shared/engine/requests/receipt.ts";
import { handleRequest } from "../../../shared/engine/requests/requests.ts";
import {
  cannotRun,
  lackedByCampaign,
  leftToEngine,
  onlyStops,
  usesProviders,
} from "../../../shared/hosts/direct/missing-config.ts";
import { startWorker } from "../../../shared/hosts/worker/worker.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { follow } from "../follow/following.ts";
import { directNotifier } from "./events.ts";
import { blocks, reviver, warningsOnly } from "./release.ts";

const BETWEEN_ROUNDS = 3 * SECOND;

export interface CampaignRun {
  readonly timeout?: number;
  /** Default: until it is final. */
  readonly until?: (campaign: Campaign) => boolean;
  readonly onReceipt?: (receipt: Receipt) => void | Promise<void>;
  /** Whether to stay and watch while an engine takes the hops that need what the config here lacks. */
  readonly waits?: boolean;
}

/** Carries out a request, and then the Campaign and its Releases, with an engine of its own. */
export async function runCampaign(
  session: Session,
  request: Received & { readonly name: string },
  options: CampaignRun,
): Promise<Campaign> {
  const { terminal } = session;
  const { namespace, name } = request;
  const { timeout, onReceipt, waits } = options;
  const home = session.ports.clusters.get(request.cluster);
  let equipped = false;
  const isLeft = (campaign: Campaign): boolean => !equipped && !onlyStops(campaign);
  // Only this Campaign's hops send to this engine. What they push aside may have no other engine to see it off.
  const carries = (object: Reconciled): boolean => {
    if (object.kind === "Campaign") return !isLeft(object as Campaign);
    if (isAborting(object)) return true;
    const release = object as Release;
    return (
      known !== undefined && isChild(known, release) && (equipped || isRollback(release) || !usesProviders(release))
    );
  };
  let known: StoredCampaign | undefined;
  const ports = { ...session.ports, log: warningsOnly(session), carries, sinks: undefined };
  const receipt = await handleRequest({ ...ports, queues: undefined }, request);
  await onReceipt?.(receipt);
  const lacked = await lackedFor(session, home, request);
  equipped = lacked?.length === 0;
  if (lacked?.length) say(terminal.stderr, leftToEngine(`the way forward of Campaign ${name}`, lacked));
  const engine = await startWorker(ports, { env: terminal.env });
  const revive = reviver(engine);
  const teller = directNotifier(session, home);
  const children = childKeeper(session, home, revive);
  const read = async (): Promise<StoredCampaign | undefined> => {
    known = await getCampaign(home.kube, namespace, name);
    if (!known) return undefined;
    const campaign = withDefaultCampaignStatus(known);
    if (!isLeft(campaign)) await revive(home, campaign);
    teller.offer(campaign);
    children.tend(campaign);
    return known;
  };
  try {
    const meanwhile = `Campaign ${name} stays as it is. To go on, run its file again; or: baton abort campaign/${name} -n ${namespace} --direct`;
    const until = (seen: Campaign): boolean => options.until?.(seen) || (isLeft(seen) && !waits);
    const campaign = await follow(terminal, { kind: "Campaign", name, read, timeout, until, meanwhile, interval: 250 });
    await Promise.all([teller.finish(campaign), children.finish(campaign)]);
    return await checkedCampaign(ports, home, campaign);
  } finally {
    await engine.stop();
  }
}

/** What the config here lacks for the Campaign's way forward. Undefined for the way back, which must not wait to learn it. */
async function lackedFor(
  { ports }: Session,
  home: Cluster,
  { action, namespace, name }: Received & { readonly name: string },
): Promise<string[] | undefined> {
  if (action === "ABORT" || action === "ROLLBACK") return undefined;
  const stored = await getCampaign(home.kube, namespace, name);
  if (!stored || isFinal(stored)) return [];
  const lacked = await lackedByCampaign(ports, home, withDefaultCampaignStatus(stored));
  if (action === "START" && lacked.length > 0) throw cannotRun(`Campaign ${name}`, lacked);
  return lacked;
}

/** In place of the sweep: picks up the batons that an earlier run left, and delivers the Releases' events. */
function childKeeper(
  session: Session,
  home: Cluster,
  revive: ReturnType<typeof reviver>,
): { tend(campaign: Campaign): void; finish(campaign: Campaign): Promise<void> } {
  const rounds = new Map<string, { readonly at: number; work?: Promise<unknown> }>();
  const visit = async (campaign: Campaign, name: string): Promise<void> => {
    const cluster = reach(session.ports, { home, campaign }, name);
    for (const release of await releasesIn(cluster, campaign)) {
      await revive(cluster, release);
      if (isChild(campaign, release)) await directNotifier(session, cluster).finish(release);
    }
  };
  // A cluster that does not answer is named in the Campaign's status.
  const tryVisit = (campaign: Campaign, name: string): Promise<void> => visit(campaign, name).catch(() => {});
  return {
    tend(campaign) {
      for (const { cluster } of campaign.status.clusters.filter((site) => has(site, [...IN_FLIGHT, "undoing"]))) {
        const last = rounds.get(cluster);
        if (last && (last.work || Date.now() - last.at < BETWEEN_ROUNDS)) continue;
        const work = tryVisit(campaign, cluster).then(() => rounds.set(cluster, { at: Date.now() }));
        rounds.set(cluster, { at: Date.now(), work });
      }
    },
    async finish(campaign) {
      await Promise.all([...rounds.values()].map(({ work }) => work));
      if (session.ports.sinks?.names.length)
        await Promise.all([...rounds.keys()].map((name) => tryVisit(campaign, name)));
    },
  };
}

/** The Campaign's own Releases, and those that are in their way and on their way out. */
export async function releasesIn({ kube, name }: Cluster, campaign: Campaign): Promise<Release[]> {
  const members = membersIn(campaign, name);
  const namespaces = [...new Set(members.map(({ namespace }) => namespace))];
  const all = (await Promise.all(namespaces.map((namespace) => unarchivedReleases(kube, namespace))))
    .flat()
    .map(withDefaultStatus);
  return all.filter((release) => isChild(campaign, release) || members.some((member) => blocks(release, member)));
}
