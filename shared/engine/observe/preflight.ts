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
 * Reads all that it takes to judge a Release, and changes nothing. Throws BadInput for one that cannot work. Of what was
 * read just now to accept it, only the other Releases are read again: each of two racing ones must see the other.
 */
export async function readPreflight(
  ports: Ports,
  cluster: Cluster,
  proposal: Proposal,
  accepted?: Preflight,
): Promise<Preflight> {
  const { kube } = cluster;
  const { namespace } = proposal.metadata;
  const found = accepted ?? (await readToAccept(ports, cluster, proposal));
  const { pods } = driverOf(proposal);
  const startsPods = pods !== undefined && !pods.inPlace && stepsOf(proposal.spec).length > 0;
  const [owners, trial, budgets, autoscalers, clusterWide] = await Promise.all([
    accepted && readOwners(cluster, proposal, found),
    found.trial ?? (startsPods ? tryRevision(kube, proposal, found) : undefined),
    startsPods && needsPin(proposal)
      ? listNeighbours<PodDisruptionBudget>(kube, KINDS.PodDisruptionBudget, namespace)
      : [],
    startsPods ? listNeighbours<HorizontalPodAutoscaler>(kube, KINDS.HorizontalPodAutoscaler, namespace) : [],
    hasClusterWideRights(cluster),
  ]);
  const preflight = { ...found, ...owners, trial, budgets, autoscalers, clusterWide };
  await tryWrites(kube, proposal, preflight);
  return preflight;
}

/** The part of the preflight that a request has to pass before its Release is made. */
export async function readToAccept({ providers }: Ports, cluster: Cluster, proposal: Proposal): Promise<Preflight> {
  const { kube } = cluster;
  const { namespace } = proposal.metadata;
  // A Release made with kubectl has only met the CRD's schema, which cannot say everything.
  const { resolvedStrategy: _, ...written } = proposal.spec;
  checkSpec(parse(releaseSpec, written, ["spec"]));
  checkNamespace(cluster, namespace, "namespace");
  for (const ref of routeRefs(proposal.spec, namespace)) checkNamespace(cluster, ref.namespace, "spec.router");
  const [target, services, routes] = await Promise.all([
    readTarget(kube, namespace, proposal.spec),
    listServices(kube, namespace),
    readRoutes(kube, proposal).then((all) =>
      Promise.all(all.map((route) => withNeighbours(kube, route, namespace, plannedSplits(proposal.spec)))),
    ),
  ]);
  const touched = touchedServices(proposal, { target, services, routes });
  await checkSelectorSwap(kube, proposal, touched);
  const [changed, revisions, servicePods, owners] = await Promise.all([
    target && dryRun(kube, proposal, target),
    readRevisions(kube, target),
    readServicePods(kube, driverOf(proposal).pods ? touched : []),
    readOwners(cluster, proposal, { target, services, routes }),
  ]);
  return {
    ...{ target, changed, services, servicePods, routes, ...revisions, ...owners },
    trial: proposal.spec.promotion && (await tryRevision(kube, proposal, { changed, routes })),
    catalog: providers?.catalog ?? EMPTY_CATALOG,
  };
}

type Surroundings = Pick<Preflight, "target" | "services" | "routes">;

function touchedServices(proposal: Proposal, { target, services, routes }: Surroundings): readonly Service[] {
  return target ? driverOf(proposal).touchedServices(proposal, target, { services, routes }) : [];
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

async function tryRevision(
  kube: KubeClient,
  proposal: Proposal,
  { changed, routes }: Pick<Preflight, "changed" | "routes">,
): Promise<Preflight["trial"]> {
  const object = changed && driverOf(proposal).pods?.trialRevision?.(proposal, changed, routes);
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
  proposal: Proposal,
  found: Surroundings,
): Promise<Pick<Preflight, "releases" | "leftovers">> {
  const { metadata, spec } = proposal;
  const objects = found.target ? [found.target, ...touchedServices(proposal, found)] : [];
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
