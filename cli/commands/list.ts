import { formatAge } from "../../shared/contract/duration.ts";
import { type StoredCampaign, waveCount } from "../../shared/core/campaign/campaign.ts";
import { clustersOf } from "../../shared/core/campaign/members.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { byAge } from "../../shared/core/model/origin.ts";
import { stepCount } from "../../shared/core/model/release.ts";
import { inCluster } from "../../shared/core/model/suggestions.ts";
import { START_AN_ENGINE, unattendedSince } from "../../shared/core/release/status/liveness.ts";
import { shortRef } from "../../shared/core/targets/index.ts";
import type { Inspector, Listing } from "../../shared/engine/inspect/inspector.ts";
import { EXIT, type ExitCode, explain } from "../exit.ts";
import { listResources } from "../input/subject.ts";
import { concernsOf, paintConcerns } from "../output/concerns.ts";
import { type Format, printData } from "../output/data.ts";
import { paintPhase } from "../output/release.ts";
import type { Concern } from "../output/shown.ts";
import { table } from "../output/table.ts";
import { type Paint, painter, say, show } from "../output/terminal.ts";
import { tryView, viewOr } from "../output/unreadable.ts";
import { isStackQueue, remoteClusters } from "../remote-inspector.ts";
import { argumentName, isCampaign, type Resource, withDefaults } from "../resource.ts";
import type { Session } from "../session.ts";

interface Options {
  readonly output?: Format;
  readonly active?: boolean;
  readonly allNamespaces?: boolean;
  readonly allClusters?: boolean;
}

/** `cluster` is set only when several are listed. */
type Item = Resource & { readonly cluster?: string };

const HEADING = ["CLUSTER", "NAMESPACE", "NAME", "TARGET", "PHASE", "STEP", "WEIGHT", "AGE", "NOTE"];

const CAMPAIGNS_AT_ONCE = 10;

const URGENCY: readonly (Concern["level"] | undefined)[] = ["trouble", "person"];

export async function list(session: Session, options: Options): Promise<ExitCode> {
  const { allNamespaces, allClusters, active, output } = options;
  const { stdout, stderr, env } = session.terminal;
  const now = Date.now();
  const { items: found, complete } = await find(session, options);
  const items = active ? mostUrgentFirst(found, now) : found;
  const paint = painter(stdout, env);
  const rows = items.map((item) => {
    const unreadable = (why: string): string[] => {
      say(stderr, item.cluster ? `${item.cluster}: ${why}` : why);
      return ["-", paint("Unreadable", "red"), "-", "-", "-", ""];
    };
    const cells = viewOr(item, () => statusCells(item, now, paint), unreadable);
    return [paint(item.cluster ?? ""), item.metadata.namespace, argumentName(item), ...cells];
  });
  if (output) printData(stdout, output, { apiVersion: "v1", kind: "List", items });
  else if (items.length > 0) {
    const noted = active || items.some((item) => levelOf(item, now) === "trouble");
    const [first, end] = [allClusters ? 0 : allNamespaces ? 1 : 2, noted ? undefined : -1];
    show(stdout, table([HEADING, ...rows].map((row) => row.slice(first, end))));
  } else if (allClusters) say(stderr, "Nothing is active in the clusters that answered.");
  else
    say(stderr, `No ${active ? "active " : ""}Releases${allNamespaces ? "" : ` in namespace ${session.namespace}`}.`);
  say(stderr, ...noEngineAdvice(items, now));
  return complete ? EXIT.done : EXIT.couldNotAct;
}

async function find(session: Session, options: Options): Promise<{ items: Item[]; complete: boolean }> {
  if (options.allClusters) return activeEverywhere(session);
  const inspector = session.inspector();
  const namespace = options.allNamespaces ? undefined : session.namespace;
  if (options.active) return { items: itemsOf(await inspector.recent(namespace, "unfinished")), complete: true };
  const { releases, campaigns } = await listResources(inspector, namespace);
  return { items: itemsOf({ releases, campaigns: await comparedWithTargets(inspector, campaigns) }), complete: true };
}

function levelOf(item: Item, now: Instant): Concern["level"] | undefined {
  return tryView(item, (object) => concernsOf(object, now)[0]?.level);
}

function mostUrgentFirst(items: readonly Item[], now: Instant): Item[] {
  const levels = new Map(items.map((item) => [item, levelOf(item, now)]));
  return [
    ...URGENCY.flatMap((level) => items.filter((item) => levels.get(item) === level)),
    ...items.filter((item) => !URGENCY.includes(levels.get(item))),
  ];
}

/** One line for each cluster in which something has no engine. */
function noEngineAdvice(items: readonly Item[], now: Instant): string[] {
  const unattended = items.filter((item) => tryView(item, (object) => unattendedSince(object, now)) !== undefined);
  return [...new Set(unattended.map(({ cluster }) => cluster))].map((cluster) => {
    const count = unattended.filter((item) => item.cluster === cluster).length;
    const advice = `No engine carries ${count} of these, so what is shown may be out of date. ${START_AN_ENGINE}`;
    return cluster ? `${cluster}: ${inCluster(advice, cluster)}` : advice;
  });
}

/** Only a Campaign that is asked for by name says whether its targets still run its versions. */
async function comparedWithTargets(
  inspector: Inspector,
  campaigns: readonly StoredCampaign[],
): Promise<StoredCampaign[]> {
  const compared: StoredCampaign[] = [];
  for (let start = 0; start < campaigns.length; start += CAMPAIGNS_AT_ONCE) {
    const batch = campaigns.slice(start, start + CAMPAIGNS_AT_ONCE).map(async (stored) => {
      const { namespace, name } = stored.metadata;
      return stored.status?.phase === "Succeeded" ? ((await inspector.campaign(namespace, name)) ?? stored) : stored;
    });
    compared.push(...(await Promise.all(batch)));
  }
  return compared;
}

function itemsOf({ releases, campaigns }: Listing): Item[] {
  const stored = [...campaigns.toSorted(byAge), ...releases.toSorted(byAge)];
  return stored.map((each) => viewOr<Item>(each, withDefaults, () => each as Item));
}

/** Lists the clusters in parallel; one cluster's failure does not stop the others. */
async function activeEverywhere(session: Session): Promise<{ items: Item[]; complete: boolean }> {
  let complete = true;
  const lists = (await clusterNames(session)).map(async (cluster): Promise<Item[]> => {
    try {
      const items = itemsOf(await session.inspector(cluster).recent(session.options.namespace, "unfinished"));
      return items.map((item) => ({ ...item, cluster }));
    } catch (error) {
      complete = false;
      say(session.terminal.stderr, `${cluster}: ${explain(error).message}`);
      return [];
    }
  });
  const items = (await Promise.all(lists)).flat();
  return { items, complete };
}

/** The clusters of the config, or else of the kubeconfig, or else of the stack. */
async function clusterNames(session: Session): Promise<readonly string[]> {
  const { config, clustersProblem, options, ports, terminal } = session;
  if (clustersProblem && !options.remote) throw clustersProblem;
  const queueUrl = terminal.env.BATON_QUEUE_URL;
  const local = config.clusters ? Object.keys(config.clusters) : ports.clusters.all;
  if (options.remote || (local.length === 0 && isStackQueue(queueUrl))) return remoteClusters(queueUrl);
  return local.length > 0 ? local : [ports.clusters.get().name];
}

/** The columns from TARGET on. */
function statusCells(item: Resource, now: Instant, paint: Paint): string[] {
  const age = formatAge(now - instant(item.metadata.creationTimestamp));
  const [target, step, weight] = isCampaign(item)
    ? [`${item.spec.releases.length} × ${clustersOf(item.spec).length} clusters`, waveCount(item), "-"]
    : [shortRef(item), stepCount(item), `${item.status.weight.actual}%`];
  return [target, paintPhase(item.status, paint), step, weight, age, paintConcerns(concernsOf(item, now), paint)];
}
