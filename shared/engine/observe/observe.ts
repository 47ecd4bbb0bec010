import type { Cluster } from "../../adapters/clusters/cluster.ts";
import { hasStatus } from "../../adapters/kube/errors.ts";
import { releasesOf } from "../../adapters/kube/releases.ts";
import { SECOND } from "../../contract/duration.ts";
import { KINDS, type Query } from "../../core/kubernetes/kinds.ts";
import type { HorizontalPodAutoscaler, PodDisruptionBudget } from "../../core/kubernetes/neighbours.ts";
import {
  type ControllerRevision,
  type EndpointSlice,
  isDeleting,
  type Job,
  type KubeObject,
  type Pod,
  type ReplicaSet,
  type Service,
} from "../../core/kubernetes/objects.ts";
import { instant } from "../../core/kubernetes/time.ts";
import { NOTHING_OBSERVED, type Observed, type Target } from "../../core/model/observed.ts";
import { isAborting, type Release } from "../../core/model/release.ts";
import { lacksPods, queriesFor, reads, readsCanaryPods } from "../../core/release/queries.ts";
import { driverOf } from "../../core/targets/index.ts";
import { readCreateFailure } from "./create-failure.ts";
import type { ReadCache } from "./read-cache.ts";
import { observeRoutes, type Reader } from "./routes.ts";

/** Reads, side by side, the objects that the claim names and that the stage needs. */
export async function observe(cluster: Cluster, release: Release, cache: ReadCache): Promise<Observed> {
  const { metadata, spec, status } = release;
  if (!status.claim) return NOTHING_OBSERVED;
  const [namespace] = isDeleting(release) ? await cache.read({ kind: KINDS.Namespace, name: metadata.namespace }) : [];
  const namespaceTerminating = namespace !== undefined && isDeleting(namespace);
  // The namespace takes its RoleBindings with it, and what can no longer be read is on its way out too.
  const read: Reader = <T extends KubeObject>(query: Query | undefined) =>
    cache.read<T>(query).catch((error) => (namespaceTerminating && hasStatus(error, 403) ? [] : Promise.reject(error)));
  const queries = queriesFor(release);
  const succeeds = reads(release, "predecessors") && !isAborting(release);
  const [
    [target],
    [canary],
    replicaSets,
    services,
    allServices,
    endpoints,
    route,
    releases,
    budgets,
    [autoscaler],
    jobs,
    controllerRevisions,
    allBudgets,
  ] = await Promise.all([
    read<Target>(queries.target),
    read(queries.canary),
    read<ReplicaSet>(queries.replicaSets),
    Promise.all(queries.services.map(read<Service>)),
    queries.allServices && read<Service>(queries.allServices),
    read<EndpointSlice>(queries.endpoints),
    observeRoutes(cluster, release, cache, read),
    succeeds ? releasesOf(cluster.kube, metadata.namespace, spec.target) : undefined,
    Promise.all(queries.budgets.map(read<PodDisruptionBudget>)),
    read<HorizontalPodAutoscaler>(queries.autoscaler),
    read<Job>(queries.jobs),
    read<ControllerRevision>(queries.controllerRevisions),
    read<PodDisruptionBudget>(queries.allBudgets),
    // An abort has no time to learn first that it needs these. The cache keeps them.
    isAborting(release) && status.stage === "withdraw" && read(queries.pods),
  ]);
  const found: Observed = {
    target: target?.metadata.uid === status.claim.targetUid ? target : undefined,
    services: services.flat(),
    budgets: budgets.flat(),
    ...{ controllerRevisions, allBudgets, at: cache.now() },
    ...{ autoscaler, jobs, canary, ...route, replicaSets, allServices, endpoints, releases, namespaceTerminating },
  };
  const pods = queries.pods && readsCanaryPods(release, found) && (await read<Pod>(queries.pods));
  const observed = pods ? { ...found, pods, canaryPods: driverOf(release).pods?.canaryPods(release, pods) } : found;
  if (!observed.target || !lacksPods(release, observed)) return observed;
  // An Event's time is in whole seconds.
  const since = instant(status.stageSince) - SECOND;
  const failure = await readCreateFailure(cluster.kube, observed.target, since);
  return { ...observed, createFailure: failure && `FailedCreate: ${failure}` };
}
