import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, ifStatus, isRefusal, isUnauthorized } from "../../adapters/kube/errors.ts";
import { releasesOf, unarchivedReleases } from "../../adapters/kube/releases.ts";
import { parse } from "../../contract/parse.ts";
import { badField } from "../../contract/problems.ts";
import { releaseSpec } from "../../contract/release-spec.ts";
import { KINDS, type Kind } from "../../core/kubernetes/kinds.ts";
import { OWNER_LABEL } from "../../core/kubernetes/names.ts";
import type {
  HorizontalPodAutoscaler,
  PersistentVolumeClaim,
  PodDisruptionBudget,
  ResourceQuota,
} from "../../core/kubernetes/neighbours.ts";
import { type KubeObject, type Pod, type Service, withMetadata } from "../../core/kubernetes/objects.ts";
import { selectorQuery, unpinnedSelector } from "../../core/kubernetes/selectors.ts";
import type { Target } from "../../core/model/observed.ts";
import type { Precedents, Preflight, Proposal } from "../../core/model/preflight.ts";
import { EMPTY_CATALOG, type Room } from "../../core/model/preflight.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import { routeRefs } from "../../core/model/settings.ts";
import { needsPin, stepsOf } from "../../core/model/steps.ts";
import { HOLD_LABEL, markOwners } from "../../core/ownership/marks.ts";
import { deadOwners, leftoversOf } from "../../core/release/leftovers.ts";
import { checkSpec } from "../../core/release/preflight/rules.ts";
import { driverFor, driverOf } from "../../core/targets/index.ts";
import { plannedSplits } from "../../core/traffic/splits.ts";
import { checkNamespace } from "../namespaces.ts";
import type { Cluster, Ports } from "../ports.ts";
import { checkSelectorSwap, tryWrites } from "./dry-runs.ts";
import { listServices, readRevisions, readTarget } from "./live-target.ts";
import { readLeftovers } from "./marked.ts";
import { listRoutes, readRoutes, withNeighbours } from "./routes.ts";

/**
 * Reads all that it takes to judge a Release, and changes nothing. Throws BadInput for one that cannot work. To `accept`
 * one takes only what could refuse it.
 */
export async function readPreflight(
  { providers }: Ports,
  cluster: Cluster,
  proposal: Proposal,
  purpose: "accept" | "claim" = "claim",
): Promise<Preflight> {
  const { kube } = cluster;
  const { namespace } = proposal.metadata;
  // A Release made with kubectl has only met the CRD's schema, which cannot say everything.
  const { resolvedStrategy: _, ...written } = proposal.spec;
  checkSpec(parse(releaseSpec, written, ["spec"]));
  checkNamespace(cluster, namespace, "namespace");
  for (const ref of routeRefs(proposal.spec, namespace)) checkNamespace(cluster, ref.namespace, "spec.router");
  const [target, services, routes, clusterWide] = await Promise.all([
    readTarget(kube, namespace, proposal.spec),
    listServices(kube, namespace),
    readRoutes(kube, proposal).then((all) =>
      Promise.all(all.map((route) => withNeighbours(kube, route, namespace, plannedSplits(proposal.spec)))),
    ),
    purpose === "claim" && hasClusterWideRights(cluster),
  ]);
  const driver = driverOf(proposal);
  const touched = target ? driver.touchedServices(proposal, target, { services, routes }) : [];
  await checkSelectorSwap(kube, proposal, touched);
  const startsPods =
    purpose === "claim" && driver.pods !== undefined && !driver.pods.inPlace && stepsOf(proposal.spec).length > 0;
  const [changed, revisions, servicePods, owners, budgets, autoscalers] = await Promise.all([
    target && dryRun(kube, proposal, target),
    readRevisions(kube, target),
    readServicePods(kube, driver.pods ? touched : []),
    readOwners(cluster, proposal, target ? [target, ...touched] : []),
    startsPods && needsPin(proposal)
      ? listNeighbours<PodDisruptionBudget>(kube, KINDS.PodDisruptionBudget, namespace)
      : [],
    startsPods ? listNeighbours<HorizontalPodAutoscaler>(kube, KINDS.HorizontalPodAutoscaler, namespace) : [],
  ]);
  const tries = changed && (startsPods || proposal.spec.promotion);
  const preflight = {
    target,
    changed,
    trial: await tryCreate(kube, tries ? driver.pods?.trialRevision?.(proposal, changed, routes) : undefined),
    ...revisions,
    services,
    servicePods,
    routes,
    budgets,
    autoscalers,
    clusterWide,
    catalog: providers?.catalog ?? EMPTY_CATALOG,
    ...owners,
  };
  if (purpose === "claim") await tryWrites(kube, proposal, preflight);
  return preflight;
}

/** Null without the right, which an earlier `baton install` did not give. */
function listNeighbours<T extends KubeObject>(kube: KubeClient, kind: Kind, namespace: string): Promise<T[] | null> {
  return kube.list<T>(kind, { namespace, labels: `!${OWNER_LABEL}` }).catch(ifStatus(403, null));
}

export async function readRoom(cluster: Cluster, namespace: string): Promise<Room> {
  const { kube } = cluster;
  const [routes, quotas, volumeClaims] = await Promise.all([
    listRoutes(cluster, namespace),
    listNeighbours<ResourceQuota>(kube, KINDS.ResourceQuota, namespace),
    listNeighbours<PersistentVolumeClaim>(kube, KINDS.PersistentVolumeClaim, namespace),
  ]);
  return { routes, quotas: quotas ?? [], volumeClaims: volumeClaims ?? [] };
}

export async function readPrecedents({ kube }: Cluster, { metadata, spec }: Proposal): Promise<Precedents> {
  const [target, releases] = await Promise.all([
    readTarget(kube, metadata.namespace, spec),
    releasesOf(kube, metadata.namespace, spec.target),
  ]);
  return { target, releases, ...(await readRevisions(kube, target)) };
}

/** The API server applies the change, so defaults, validation and admission are exactly what promotion will meet. */
async function dryRun(kube: KubeClient, { spec: { change } }: Proposal, target: Target): Promise<Preflight["changed"]> {
  const tried = async <T>(field: string, writing: Promise<T>): Promise<T> =>
    writing.catch((error) => {
      // A patch that the server cannot merge is reported as its own fault.
      const unmergeable = hasStatus(error, 500) && /merge key|patch|list element/i.test(error.message);
      if (!(isRefusal(error) || unmergeable) || isUnauthorized(error)) throw error;
      throw badField(field, `the API server refuses it: ${withoutPreamble(error.message)}`);
    });
  const { patchOnTarget, pods } = driverFor(target);
  const patched = change?.patch
    ? await tried("spec.change.patch", kube.patch(target, "strategic", patchOnTarget(change.patch), { dryRun: true }))
    : target;
  if (!pods || (change && !change.images)) return patched;
  const imaged = withMetadata(change?.images ? pods.withImages(patched, change.images) : patched, {
    resourceVersion: undefined,
  });
  return tried(change ? "spec.change.images" : "spec.target.name", kube.update(imaged, { dryRun: true }));
}

async function tryCreate(kube: KubeClient, object: KubeObject | undefined): Promise<Preflight["trial"]> {
  return (
    object &&
    kube.create(object, { dryRun: true }).catch((error) => (isRefusal(error) ? error.message : Promise.reject(error)))
  );
}

/** A decoding error begins with the patch, which KubeError has hidden. */
function withoutPreamble(message: string): string {
  return message.replace(/^.*?Invalid value: "(\(hidden\)|.{100,})": /s, "");
}

async function readServicePods(kube: KubeClient, services: readonly Service[]): Promise<Preflight["servicePods"]> {
  const entries = services.map(async (service) => {
    const { namespace, name } = service.metadata;
    const labels = selectorQuery({ matchLabels: unpinnedSelector(service) });
    return [name, await kube.list<Pod>(KINDS.Pod, { namespace, labels })] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** Releases are read after the marks that they are to explain. */
async function readOwners(
  cluster: Cluster,
  { metadata, spec }: Proposal,
  objects: readonly KubeObject[],
): Promise<Pick<Preflight, "releases" | "leftovers">> {
  const read = async (): Promise<StoredRelease[]> => {
    const rivals = await releasesOf(cluster.kube, metadata.namespace, spec.target);
    const known = new Set(rivals.map((each) => each.metadata.uid));
    if (objects.flatMap(markOwners).every((owner) => known.has(owner))) return rivals;
    const active = await unarchivedReleases(cluster.kube, metadata.namespace);
    return [...rivals, ...active.filter((each) => !known.has(each.metadata.uid))];
  };
  const releases = await read();
  const [dead] = deadOwners(objects, releases);
  if (!dead) return { releases, leftovers: { objects: [], routes: [] } };
  const leftovers = leftoversOf(metadata.namespace, dead, await readLeftovers(cluster, dead));
  return { leftovers, releases: await read() };
}

async function hasClusterWideRights({ kube, namespaces }: Cluster): Promise<boolean> {
  if (namespaces) return false;
  const probe = kube.list(KINDS.Service, {
    labels: HOLD_LABEL,
    fields: "metadata.name=baton",
    most: 1,
    cached: true,
  });
  return probe.then(
    () => true,
    (error) => (hasStatus(error, 403) ? false : Promise.reject(error)),
  );
}
