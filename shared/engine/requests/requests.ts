import { getRelease, releasesOf } from "../../adapters/kube/releases.ts";
import { BadInput } from "../../contract/problems.ts";
import type { Received, ReleaseCommand, StartRequest } from "../../contract/requests.ts";
import { same } from "../../core/kubernetes/values.ts";
import { act } from "../../core/model/decision.ts";
import { checkEngineVersion } from "../../core/model/engine-version.ts";
import type { LiveTarget } from "../../core/model/observed.ts";
import { newRelease, withDefaultStatus } from "../../core/model/origin.ts";
import type { Release, StoredRelease } from "../../core/model/release.ts";
import { addresseeAmong, mayHaveOvertaken } from "../../core/release/commands/addressee.ts";
import { control } from "../../core/release/commands/control.ts";
import { hasSeen } from "../../core/release/commands/orders.ts";
import { reserveRollback } from "../../core/release/commands/rollback.ts";
import { routeNamespaces } from "../../core/release/commands/senders.ts";
import { checkNotOvertaken, checkRepeat, releaseName } from "../../core/release/commands/start.ts";
import { checkTiming } from "../../core/release/commands/timing.ts";
import { rivalsOf } from "../../core/release/preflight/conflicts.ts";
import { computeCommandStatus } from "../../core/release/status/baton.ts";
import { computeStatus } from "../../core/release/status/compute.ts";
import { whyUnreadable } from "../../core/release/status/readability.ts";
import { type Permit, requestCampaign } from "../campaign/requests.ts";
import { handOff, sendBaton, stepMessage } from "../hop/batons.ts";
import { applyEffects } from "../hop/effects.ts";
import { checkNamespace } from "../namespaces.ts";
import { readTarget, withServing } from "../observe/live-target.ts";
import { readToAccept } from "../observe/preflight.ts";
import { ReadCache } from "../observe/read-cache.ts";
import { checkProposal } from "../observe/resolution.ts";
import type { Cluster, Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import { NotThereYet, type Receipt } from "./receipt.ts";
import { commandRollout } from "./rollouts.ts";

/**
 * Records a request on its object and passes the baton. Throws BadInput for one that is refused.
 * `permit` is asked about every place that a Campaign touches, and about the routes that a policy gives a Release.
 */
export async function handleRequest(ports: Ports, request: Received, permit: Permit = () => {}): Promise<Receipt> {
  const cluster = ports.clusters.get(request.cluster);
  checkNamespace(cluster, request.namespace, "namespace");
  return retryOnConflict(() => {
    if (request.kind === "Campaign") return requestCampaign(ports, cluster, request, permit);
    if (request.kind === "Rollout") return commandRollout(ports, cluster, request);
    return request.action === "START" ? start(ports, cluster, request, permit) : command(ports, cluster, request);
  });
}

async function start(
  ports: Ports,
  cluster: Cluster,
  request: Received<StartRequest>,
  permit: Permit,
): Promise<Receipt> {
  const { namespace, labels, annotations, spec } = request;
  const name = releaseName(request);
  const existing = await getRelease(cluster.kube, namespace, name);
  if (existing) {
    checkRepeat(spec, existing);
    await sendBaton(ports, cluster, withDefaultStatus(existing), "now");
    return { result: "ignored", detail: "the Release exists already", name };
  }
  checkTiming(request, ports.now());
  // It stays empty, and dates what the preflight reads.
  const cache = new ReadCache(cluster.kube, ports.now);
  // Checked before it exists, so that a mistake leaves nothing in the cluster and its name free.
  const accepted = await checkProposal(ports, cluster, namespace, name, spec, readToAccept);
  const { proposal, preflight } = accepted;
  for (const other of routeNamespaces(proposal)) permit({ cluster: cluster.name, namespace: other });
  checkNotOvertaken(request, rivalsOf(proposal, preflight.releases));
  const created = await cluster.kube.create(newRelease({ namespace, name, labels, annotations }, spec, request));
  const release = withDefaultStatus(created as StoredRelease);
  // Admission may have changed what was checked.
  if (same(created.spec, spec))
    ports.leftReads?.leave(stepMessage(cluster, release), { object: created, cache, accepted });
  await sendBaton(ports, cluster, release);
  return { result: "applied", name };
}

async function command(ports: Ports, cluster: Cluster, request: Received<ReleaseCommand>): Promise<Receipt> {
  const { found, releases } = await findAddressee(cluster, request);
  if (!found) {
    checkTiming(request, ports.now());
    const subject = request.name
      ? `Release ${request.namespace}/${request.name}`
      : `Release of ${request.namespace}/${request.target?.name}`;
    throw new NotThereYet(`there is no ${subject}`);
  }
  checkEngineVersion(found);
  const { name } = found.metadata;
  if (hasSeen(withDefaultStatus(found), request.id)) {
    await sendBaton(ports, cluster, withDefaultStatus(found));
    return { result: "ignored", detail: "it was carried out before", name };
  }
  const { stored, live } =
    request.action === "ROLLBACK" ? await prepareRollback(ports, cluster, request, found, releases) : { stored: found };
  const release = withDefaultStatus(stored);
  const now = ports.now();
  const { result, detail, object, effects = [] } = control(release, request, releases, now, live);
  if (ports.queues && result !== "applied" && mayHaveOvertaken(request, release, now)) {
    throw new NotThereYet(`the target's latest Release, ${name}, has finished`);
  }
  await applyEffects(ports, cluster, effects);
  const compute = (before: Release): Release => computeStatus(before, act(object, []), now);
  // Taking the baton is what lets an abort overtake a timer.
  if (result === "applied") await handOff(ports, cluster, computeCommandStatus(release, compute), release);
  else await cluster.kube.update(object, { subresource: "status" });
  if (result === "refused") throw new BadInput(detail ?? "refused");
  return { result, detail, name };
}

async function findAddressee(
  { kube }: Cluster,
  request: Received<ReleaseCommand>,
): Promise<{ found?: StoredRelease; releases: StoredRelease[] }> {
  const { namespace, name = "", target, action } = request;
  if (target) {
    const all = await releasesOf(kube, namespace, target);
    const releases = all.filter((each) => !whyUnreadable(each));
    return { found: addresseeAmong(request, releases, all), releases };
  }
  const found = await getRelease(kube, namespace, name);
  const needsRivals = found && (action === "RESUME" || action === "ROLLBACK");
  return { found, releases: needsRivals ? await releasesOf(kube, namespace, found.spec.target) : [] };
}

/** Reads the live target, and reserves the rollback if the command would start one. A lost race is a conflict. */
async function prepareRollback(
  { now }: Ports,
  { kube }: Cluster,
  request: Received<ReleaseCommand>,
  stored: StoredRelease,
  releases: readonly StoredRelease[],
): Promise<{ stored: StoredRelease; live?: LiveTarget }> {
  const live = await withServing(kube, await readTarget(kube, request.namespace, stored.spec), releases);
  const { effects } = control(withDefaultStatus(stored), request, releases, now(), live);
  const reserved = effects && reserveRollback(stored, request.id, releases);
  return { stored: reserved ? await kube.update(reserved) : stored, live };
}
