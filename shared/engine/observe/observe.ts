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
import { NOTHING_OBSERVED, type Observed } from "../../core/model/observed.ts";
import { claimOf, type Release } from "../../core/model/release.ts";
import { routeRef } from "../../core/model/settings.ts";
import type { Cluster } from "../ports.ts";
import type { Query, ReadCache } from "./read-cache.ts";
import { type Sources, sourcesOf } from "./sources.ts";

const VERIFYING: readonly Stage[] = ["prepare", "shift", "withdraw", "remove"];
const NEEDING_PODS: readonly Stage[] = ["scale", "shift", "withdraw", "remove"];

type Read = <T extends KubeObject>(source: Query | undefined) => Promise<T[]>;

/** Reads all that the claim names, side by side. Pods, endpoints and the route's effect only where they are needed. */
export async function observe(cluster: Cluster, release: Release, cache: ReadCache): Promise<Observed> {
  const { claim } = release.status;
  if (!claim) return NOTHING_OBSERVED;
  const [namespace] = isDeleting(release)
    ? await cache.read({ kind: KINDS.Namespace, name: release.metadata.namespace })
    : [];
  const namespaceTerminating = namespace !== undefined && isDeleting(namespace);
  // The namespace takes its RoleBindings with it, and what can no longer be read is on its way out too.
  const read: Read = <T extends KubeObject>(source: Query | undefined) =>
    cache
      .read<T>(source)
      .catch((error) => (namespaceTerminating && hasStatus(error, 403) ? [] : Promise.reject(error)));
  const succeeds = release.status.stage === "unmark" && release.status.ending?.phase === "Succeeded";
  const sources = sourcesOf(release);
  const [[target], canary, replicaSets, services, allServices, endpoints, route, releases] = await Promise.all([
    read<Deployment | Service>(sources.target),
    readCanary(release, sources, read),
    read<ReplicaSet>(sources.replicaSets),
    Promise.all(sources.services.map(read<Service>)),
    sources.allServices && read<Service>(sources.allServices),
    read<EndpointSlice>(sources.endpoints),
    read(sources.route).then(([object]) => routeOf(cluster, release, cache, object)),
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
): Promise<Pick<Observed, "canary" | "canaryPods">> {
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
  cache: ReadCache,
  object?: KubeObject,
): Promise<Pick<Observed, "route" | "routePending">> {
  const ref = routeRef(release.spec, release.metadata.namespace);
  const { backends } = claimOf(release);
  if (!object || !ref || !backends) return {};
  const route = { object, router: ROUTERS[ref.router] };
  if (!VERIFYING.includes(release.status.stage)) return { route };
  return { route, routePending: await cache.verified(object, () => route.router.verify(object, backends, aws)) };
}
