import { hasStatus } from "../../adapters/kube/errors.ts";
import { releasesOf } from "../../adapters/kube/releases.ts";
import { ROUTERS } from "../../adapters/routers/index.ts";
import type { Stage } from "../../contract/release-status.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import {
  type Deployment,
  type EndpointSlice,
  isDeleting,
  type KubeObject,
  ownerName,
  type Pod,
  type ReplicaSet,
  type Service,
} from "../../core/kubernetes/objects.ts";
import { EMPTY_WORLD, type World } from "../../core/model/observed.ts";
import { claimOf, type Release } from "../../core/model/release.ts";
import { routeRef } from "../../core/model/settings.ts";
import type { Cluster } from "../ports.ts";
import type { Source, View } from "./read-cache.ts";
import { type Sources, sourcesOf } from "./sources.ts";

const VERIFYING: readonly Stage[] = ["prepare", "shift", "withdraw", "remove"];
const NEEDING_PODS: readonly Stage[] = ["scale", "shift", "withdraw", "remove"];

type Read = <T extends KubeObject>(source: Source | undefined) => Promise<T[]>;

/** Reads all that the claim names, side by side. Pods, endpoints and the route's effect only where they are needed. */
export async function observe(cluster: Cluster, release: Release, view: View): Promise<World> {
  const { claim } = release.status;
  if (!claim) return EMPTY_WORLD;
  const [namespace] = isDeleting(release)
    ? await view.read({ kind: KINDS.Namespace, name: release.metadata.namespace })
    : [];
  const namespaceTerminating = namespace !== undefined && isDeleting(namespace);
  // The namespace takes its RoleBindings with it, and what can no longer be read is on its way out too.
  const read: Read = <T extends KubeObject>(source: Source | undefined) =>
    view.read<T>(source).catch((error) => (namespaceTerminating && hasStatus(error, 403) ? [] : Promise.reject(error)));
  const succeeds = release.status.stage === "unmark" && release.status.ending?.phase === "Succeeded";
  const sources = sourcesOf(release);
  const [[target], canary, replicaSets, services, allServices, endpoints, route, releases] = await Promise.all([
    read<Deployment | Service>(sources.target),
    readCanary(release, sources, read),
    read<ReplicaSet>(sources.replicaSets),
    Promise.all(sources.services.map(read<Service>)),
    sources.allServices && read<Service>(sources.allServices),
    read<EndpointSlice>(sources.endpoints),
    read(sources.route).then(([object]) => routeOf(cluster, release, view, object)),
    succeeds ? releasesOf(cluster.kube, release.metadata.namespace, release.spec.target) : undefined,
  ]);
  return {
    target: target?.metadata.uid === claim.targetUid ? target : undefined,
    ...canary,
    replicaSets,
    services: services.flat(),
    allServices,
    endpoints,
    ...route,
    releases,
    namespaceTerminating,
  };
}

async function readCanary(
  release: Release,
  sources: Sources,
  read: Read,
): Promise<Pick<World, "canary" | "canaryPods">> {
  const [canary] = await read<Deployment>(sources.canary);
  const short = (canary?.status?.availableReplicas ?? 0) < (canary?.spec.replicas ?? 0);
  if (!sources.pods || !(short || NEEDING_PODS.includes(release.status.stage))) return { canary };
  const pods = await read<Pod>(sources.pods);
  // Once promoted, the target's pods have the same hash.
  return { canary, canaryPods: pods.filter((pod) => ownerName(pod) === claimOf(release).canaryReplicaSet) };
}

async function routeOf(
  { aws }: Cluster,
  release: Release,
  view: View,
  object?: KubeObject,
): Promise<Pick<World, "route" | "routePending">> {
  const ref = routeRef(release.spec, release.metadata.namespace);
  const { backends } = claimOf(release);
  if (!object || !ref || !backends) return {};
  const route = { object, router: ROUTERS[ref.router] };
  if (!VERIFYING.includes(release.status.stage)) return { route };
  return { route, routePending: await view.verified(object, () => route.router.verify(object, backends, aws)) };
}
