import { orAfter } from "../../adapters/clusters/or-after.ts";
import { hasStatus, isRefusal, isUnauthorized } from "../../adapters/kube/errors.ts";
import { getRelease, releasesOf } from "../../adapters/kube/releases.ts";
import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { SECOND } from "../../contract/duration.ts";
import { BadInput, messageOf } from "../../contract/problems.ts";
import { windowOf } from "../../core/analysis/metric.ts";
import { membersToConfirm, openMetrics } from "../../core/campaign/bake.ts";
import type { Campaign } from "../../core/campaign/campaign.ts";
import { IN_FLIGHT } from "../../core/campaign/campaign.ts";
import { childName, newerReleaseError } from "../../core/campaign/children.ts";
import { type Member, membersIn } from "../../core/campaign/members.ts";
import {
  type ClusterObservation,
  cellOf,
  isChecked,
  type Measured,
  membersThatAre,
  PREFLIGHTS_PER_HOP,
  type ReleasedTarget,
} from "../../core/campaign/visits.ts";
import { instant } from "../../core/kubernetes/time.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import { routeNamespaces } from "../../core/release/commands/senders.ts";
import { readTarget, withServing } from "../observe/live-target.ts";
import { checkProposal } from "../observe/resolution.ts";
import { sampleBake } from "../observe/sampling.ts";
import type { Cluster, Ports } from "../ports.ts";
import { MissingRight } from "../requests/receipt.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import { reach } from "./reach.ts";
import { permitOf } from "./requests.ts";

const TIMEOUT = 6 * SECOND;

export const NO_ANSWER = "it did not answer in time";

type Found = Omit<ClusterObservation, "cluster" | "wave">;

/** Reads what a hop needs of one cluster. It never rejects and never takes long, so one cluster holds up no other. */
export async function observeCluster(
  ports: Ports,
  home: Cluster,
  campaign: Campaign,
  row: ClusterStatus,
): Promise<ClusterObservation> {
  try {
    const cluster = reach(ports, { home, campaign }, row.cluster);
    const reading = readCluster(ports, cluster, campaign, row).catch((error): Found => ({ trouble: messageOf(error) }));
    const [found, measured] = await Promise.all([
      (ports.orAfter ?? orAfter)(TIMEOUT, reading, { trouble: NO_ANSWER }),
      measure(ports, cluster, campaign, row),
    ]);
    return { ...found, measured, cluster: row.cluster, wave: row.wave };
  } catch (error) {
    return { cluster: row.cluster, wave: row.wave, trouble: messageOf(error) };
  }
}

async function readCluster(ports: Ports, cluster: Cluster, campaign: Campaign, row: ClusterStatus): Promise<Found> {
  const { stage } = campaign.status;
  if (stage !== "stop" && !isChecked(row)) return check(ports, cluster, campaign, row);
  const child = async (member: Member) => {
    const stored = await getRelease(cluster.kube, member.namespace, cellOf(row, member).release ?? member.name);
    return stored && withDefaultStatus(stored);
  };
  // Until its end, a bake needs only to know that the cluster answers.
  const inFlight = membersThatAre(campaign, row, IN_FLIGHT);
  const members = stage === "bake" ? membersIn(campaign, row).slice(0, 1) : inFlight;
  const released = [...membersThatAre(campaign, row, ["undoing"]), ...membersToConfirm(campaign, row, ports.now())];
  const [children, targets] = await Promise.all([
    byIndex(members, child),
    byIndex(released, (each) => readReleasedTarget(cluster, each)),
  ]);
  return { children, targets };
}

async function byIndex<T>(members: readonly Member[], read: (member: Member) => Promise<T>): Promise<Map<number, T>> {
  return new Map(await Promise.all(members.map(async (member) => [member.index, await read(member)] as const)));
}

/** Reads the target before its Releases: if a rollback has changed it, the list will then show that rollback. */
async function readReleasedTarget({ kube }: Cluster, { namespace, spec }: Member): Promise<ReleasedTarget> {
  const target = await readTarget(kube, namespace, spec);
  const releases = await releasesOf(kube, namespace, spec.target);
  return { ...(await withServing(kube, target, releases)), releases };
}

async function check(ports: Ports, cluster: Cluster, campaign: Campaign, row: ClusterStatus): Promise<Found> {
  const open = membersThatAre(campaign, row, ["waiting"]).filter(({ index }) => index >= row.checked);
  const refusals = await Promise.all(
    open.slice(0, PREFLIGHTS_PER_HOP).map(async (member) => {
      try {
        const { proposal } = await retryOnConflict(() =>
          checkProposal(ports, cluster, member.namespace, childName(campaign, row, member), member.spec),
        );
        for (const namespace of routeNamespaces(proposal))
          permitOf(ports, campaign)({ cluster: cluster.name, namespace });
        return await checkNotReleasedSince(ports, cluster, campaign, member);
      } catch (error) {
        if (isPermanent(error)) return `${member.name}: ${messageOf(error)}`;
        throw error;
      }
    }),
  );
  const refusal = refusals.find((each) => typeof each === "string");
  return refusal ? { refusal } : { checked: open[PREFLIGHTS_PER_HOP]?.index ?? row.cells.length };
}

/** Whether a retry would fail too. A missing right only delays the wave, as a restarting API server grants none. */
export function isPermanent(error: unknown): boolean {
  if (error instanceof MissingRight || isUnauthorized(error)) return false;
  return error instanceof BadInput || isRefusal(error) || hasStatus(error, 404);
}

/** Throws if the target has had a newer Release, unless that one shipped the Campaign's own version. */
export async function checkNotReleasedSince(
  ports: Ports,
  cluster: Cluster,
  campaign: Campaign,
  member: Member,
): Promise<void> {
  const { namespace, name, spec } = member;
  const refusal = newerReleaseError(campaign, await releasesOf(cluster.kube, namespace, spec.target));
  if (refusal && !(await checkProposal(ports, cluster, namespace, name, spec)).valid.nothingToDo) throw refusal;
}

function measure(ports: Ports, cluster: Cluster, campaign: Campaign, row: ClusterStatus): Promise<Measured[]> {
  const at = ports.now();
  const due = openMetrics(campaign, row).filter(({ run }) => instant(run.dueAt) <= at);
  return Promise.all(
    due.map(async ({ index, rules: { metric }, run }) => {
      const window = windowOf(run, at);
      const sample = await sampleBake(ports, cluster, campaign.metadata.name, metric, window);
      return { metric: index, window, sample };
    }),
  );
}
