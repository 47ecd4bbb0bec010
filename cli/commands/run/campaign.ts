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
import { allMembersIn } from "../../../shared/core/campaign/members.ts";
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
import { startEngine } from "../../../shared/hosts/worker/engine.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { follow } from "../follow/progress.ts";
import { directNotifier } from "./events.ts";
import { batonResender, blocks, stopEngine, warningsOnly } from "./release.ts";

const SWEEP_INTERVAL = 3 * SECOND;

export interface CampaignRun {
  readonly timeout?: number;
  /** Default: until it is final. */
  readonly until?: (campaign: Campaign) => boolean;
  readonly onReceipt?: (receipt: Receipt) => void | Promise<void>;
  /** Whether to stay and watch while an engine takes the hops that need what the config here lacks. */
  readonly waits?: boolean;
}

/** Applies a request, and then reconciles the Campaign and its Releases with an engine in this process. */
export async function runCampaign(
  session: Session,
  request: Received & { readonly name: string },
  options: CampaignRun,
): Promise<Campaign> {
  const { terminal } = session;
  const { namespace, name } = request;
  const { timeout, onReceipt, waits } = options;
  const home = session.ports.clusters.get(request.cluster);
  let hasConfig = false;
  const needsEngine = (campaign: Campaign): boolean => !hasConfig && !onlyStops(campaign);
  // Only this Campaign's hops send to this engine. A Release that they abort may have no other engine to finish it.
  const carries = (object: Reconciled): boolean => {
    if (object.kind === "Campaign") return !needsEngine(object as Campaign);
    if (isAborting(object)) return true;
    const release = object as Release;
    return (
      known !== undefined && isChild(known, release) && (hasConfig || isRollback(release) || !usesProviders(release))
    );
  };
  let known: StoredCampaign | undefined;
  const ports = { ...session.ports, log: warningsOnly(session), carries, sinks: undefined };
  const receipt = await handleRequest({ ...ports, queues: undefined }, request);
  await onReceipt?.(receipt);
  const lacked = await lackedFor(session, home, request);
  hasConfig = lacked?.length === 0;
  if (lacked?.length) say(terminal.stderr, leftToEngine(`the way forward of Campaign ${name}`, lacked));
  const engine = startEngine(ports);
  const resendBaton = batonResender(engine);
  const notifier = directNotifier(session, home);
  const children = childSweeper(session, home, resendBaton);
  const read = async (): Promise<StoredCampaign | undefined> => {
    known = await getCampaign(home.kube, namespace, name);
    if (!known) return undefined;
    const campaign = withDefaultCampaignStatus(known);
    if (!needsEngine(campaign)) await resendBaton(home, campaign);
    notifier.flush(campaign);
    children.sweep(campaign);
    return known;
  };
  try {
    const hint = `Campaign ${name} stays as it is. To go on, run its file again; or: baton abort campaign/${name} -n ${namespace}`;
    const until = (seen: Campaign): boolean => options.until?.(seen) || (needsEngine(seen) && !waits);
    const campaign = await follow(terminal, { kind: "Campaign", name, read, timeout, until, hint, interval: 250 });
    await Promise.all([notifier.finish(campaign), children.finish(campaign)]);
    return await checkedCampaign(ports, home, campaign);
  } finally {
    await stopEngine(session, engine);
  }
}

/** What the local config lacks to advance the Campaign. Undefined for ABORT and ROLLBACK, which must not wait for that. */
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

/** In place of the sweep: resends the batons that an earlier run lost, and delivers the Releases' events. */
function childSweeper(
  session: Session,
  home: Cluster,
  resendBaton: ReturnType<typeof batonResender>,
): { sweep(campaign: Campaign): void; finish(campaign: Campaign): Promise<void> } {
  const rounds = new Map<string, { readonly at: number; work?: Promise<unknown> }>();
  const visit = async (campaign: Campaign, name: string): Promise<void> => {
    const cluster = reach(session.ports, { home, campaign }, name);
    for (const release of await releasesIn(cluster, campaign)) {
      await resendBaton(cluster, release);
      if (isChild(campaign, release)) await directNotifier(session, cluster).finish(release);
    }
  };
  // A cluster that does not answer is named in the Campaign's status.
  const tryVisit = (campaign: Campaign, name: string): Promise<void> => visit(campaign, name).catch(() => {});
  return {
    sweep(campaign) {
      const busy = campaign.status.clusters.filter((row) => has(row, [...IN_FLIGHT, "undoing"]));
      for (const { cluster } of busy) {
        const last = rounds.get(cluster);
        if (last && (last.work || Date.now() - last.at < SWEEP_INTERVAL)) continue;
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

/** The Campaign's own Releases, and the aborting Releases that block them. */
export async function releasesIn({ kube, name }: Cluster, campaign: Campaign): Promise<Release[]> {
  const members = allMembersIn(campaign, name);
  const namespaces = [...new Set(members.map(({ namespace }) => namespace))];
  const all = (await Promise.all(namespaces.map((namespace) => unarchivedReleases(kube, namespace))))
    .flat()
    .map(withDefaultStatus);
  return all.filter((release) => isChild(campaign, release) || members.some((member) => blocks(release, member)));
}
