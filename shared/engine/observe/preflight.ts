import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, isRefusal, isUnauthorized } from "../../adapters/kube/errors.ts";
import { releasesOf, unarchivedReleases } from "../../adapters/kube/releases.ts";
import { mirrorProblem } from "../../adapters/routers/gateway/features.ts";
import { parse } from "../../contract/parse.ts";
import { badField } from "../../contract/problems.ts";
import { releaseSpec } from "../../contract/release-spec.ts";
import { EMPTY_CATALOG } from "../../core/analysis/checks.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { serviceCopyName } from "../../core/kubernetes/names.ts";
import {
  type Deployment,
  isDeployment,
  type KubeObject,
  type Pod,
  type ReplicaSet,
  type Service,
  withMetadata,
} from "../../core/kubernetes/objects.ts";
import { selectorQuery, unpinnedSelector } from "../../core/kubernetes/selectors.ts";
import { serviceNamed } from "../../core/model/observed.ts";
import type { Preflight, Proposal } from "../../core/model/preflight.ts";
import { type StoredRelease, targetKind } from "../../core/model/release.ts";
import { routeRef } from "../../core/model/settings.ts";
import { HOLD_LABEL, markLabel, markOwners, OWNER_LABEL } from "../../core/ownership/marks.ts";
import { deadOwners, leftoversOf } from "../../core/release/leftovers.ts";
import { checkSpec } from "../../core/release/preflight/rules.ts";
import type { Precedents } from "../../core/release/stages/claim.ts";
import { withImages } from "../../core/targets/deployment/change.ts";
import { chooseServices } from "../../core/targets/deployment/services.ts";
import { checkNamespace } from "../namespaces.ts";
import type { Cluster, Ports } from "../ports.ts";
import { listMarked } from "./marked.ts";
import { readRoute } from "./routes.ts";

/** Reads all that it takes to judge a Release, and changes nothing. Throws BadInput for one that cannot work. */
export async function readPreflight({ providers }: Ports, cluster: Cluster, proposal: Proposal): Promise<Preflight> {
  const { kube } = cluster;
  const { namespace } = proposal.metadata;
  // A Release made with kubectl has only met the CRD's schema, which cannot say everything.
  checkSpec(parse(releaseSpec, proposal.spec, ["spec"]));
  checkNamespace(cluster, routeRef(proposal.spec, namespace)?.namespace ?? namespace, "spec.router");
  const [target, services, route, clusterWide] = await Promise.all([
    readTarget(kube, proposal),
    kube.list<Service>(KINDS.Service, { namespace, labels: `!${OWNER_LABEL}` }),
    readRoute(kube, proposal),
    hasClusterWideRights(cluster),
  ]);
  if (route) await checkMirrors(kube, proposal, route.object);
  const deployment = target && isDeployment(target) ? target : undefined;
  const touched = touchedServices(proposal, deployment, { services, route });
  const [changed, replicaSets, servicePods, owners] = await Promise.all([
    target && dryRun(kube, proposal, target),
    readReplicaSets(kube, proposal, deployment && selectorQuery(deployment.spec.selector)),
    readServicePods(kube, deployment ? touched : []),
    readOwners(cluster, proposal, target ? [target, ...touched] : []),
  ]);
  return {
    target,
    changed,
    replicaSets,
    services,
    servicePods,
    route,
    clusterWide,
    catalog: providers?.catalog ?? EMPTY_CATALOG,
    ...owners,
  };
}

export async function readPrecedents({ kube }: Cluster, proposal: Proposal): Promise<Precedents> {
  const [target, releases] = await Promise.all([
    readTarget(kube, proposal),
    releasesOf(kube, proposal.metadata.namespace, proposal.spec.target),
  ]);
  const selector = target && isDeployment(target) ? selectorQuery(target.spec.selector) : undefined;
  return { target, releases, replicaSets: await readReplicaSets(kube, proposal, selector) };
}

function readTarget(kube: KubeClient, { metadata, spec }: Proposal): Promise<Deployment | Service | undefined> {
  return kube.get(KINDS[targetKind(spec)], metadata.namespace, spec.target.name);
}

async function readReplicaSets(kube: KubeClient, { metadata }: Proposal, labels?: string): Promise<ReplicaSet[]> {
  return labels ? kube.list(KINDS.ReplicaSet, { namespace: metadata.namespace, labels }) : [];
}

async function checkMirrors(kube: KubeClient, { spec }: Proposal, route: KubeObject): Promise<void> {
  if (!spec.router?.httpRoute && !spec.router?.grpcRoute) return;
  for (const [index, { setMirrorRoute }] of (spec.strategy?.canary?.steps ?? []).entries()) {
    const problem = setMirrorRoute?.percent ? await mirrorProblem(kube, route, setMirrorRoute.percent) : undefined;
    if (problem) throw badField(["spec", "strategy", "canary", "steps", index, "setMirrorRoute"], problem);
  }
}

function touchedServices(
  proposal: Proposal,
  deployment: Deployment | undefined,
  found: Pick<Preflight, "services" | "route">,
): Service[] {
  const {
    main,
    also = [],
    preview,
  } = deployment
    ? chooseServices(proposal, deployment, found)
    : { main: serviceNamed(found, serviceCopyName(proposal.spec.target.name, "primary")), preview: undefined };
  return [main, ...also, preview].filter((service) => service !== undefined);
}

/** The API server applies the change, so defaults, validation and admission are exactly what promotion will meet. */
async function dryRun(
  kube: KubeClient,
  { spec: { change } }: Proposal,
  target: Deployment | Service,
): Promise<Preflight["changed"]> {
  const tried = async <T>(field: string, writing: Promise<T>): Promise<T> =>
    writing.catch((error) => {
      // A patch that the server cannot merge is reported as its own fault.
      const unmergeable = hasStatus(error, 500) && /merge key|patch|list element/i.test(error.message);
      if (!(isRefusal(error) || unmergeable) || isUnauthorized(error)) throw error;
      throw badField(field, `the API server refuses it: ${withoutPreamble(error.message)}`);
    });
  const body = isDeployment(target) ? { spec: { template: change?.patch } } : change?.patch;
  const patched = change?.patch
    ? await tried("spec.change.patch", kube.patch(target, "strategic", body, { dryRun: true }))
    : target;
  if (!change?.images || !isDeployment(patched)) return patched;
  const imaged = withMetadata(withImages(patched, change.images), { resourceVersion: undefined });
  return tried("spec.change.images", kube.update(imaged, { dryRun: true }));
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
  const leftovers = leftoversOf(metadata.namespace, dead, await listMarked(cluster, markLabel(dead)));
  return { leftovers, releases: await read() };
}

async function hasClusterWideRights({ kube, namespaces }: Cluster): Promise<boolean> {
  if (namespaces) return false;
  const probe = kube.list(KINDS.Deployment, {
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
