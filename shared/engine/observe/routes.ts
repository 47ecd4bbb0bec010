import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, ifStatus } from "../../adapters/kube/errors.ts";
import type { RouterDriver } from "../../adapters/routers/driver.ts";
import { ROUTERS, routerFor } from "../../adapters/routers/index.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Query } from "../../core/kubernetes/kinds.ts";
import { OWNER_LABEL } from "../../core/kubernetes/names.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Observed } from "../../core/model/observed.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import { claimOf, isAborting, type Release } from "../../core/model/release.ts";
import type { Backends, Route, Split } from "../../core/model/router.ts";
import { type RouteRef, routeRefs } from "../../core/model/settings.ts";
import { markOn } from "../../core/ownership/marks.ts";
import { nextBackends, reads } from "../../core/release/queries.ts";
import { everywhere } from "../namespaces.ts";
import type { Cluster } from "../ports.ts";
import type { ReadCache } from "./read-cache.ts";

export interface DrivenRoute extends Route {
  readonly router: RouterDriver;
}

export type Reader = <T extends KubeObject>(query: Query | undefined) => Promise<T[]>;

function queryOf({ router, namespace, name }: RouteRef): Query {
  return { kind: ROUTERS[router].kind, namespace, name };
}

/** The Release's first route, which is the one that a hop may watch. */
export function routeQuery({ metadata, spec }: Proposal): Query | undefined {
  return routeRefs(spec, metadata.namespace).map(queryOf)[0];
}

/** Those of a Release's routes that exist. */
export async function readRoutes(kube: KubeClient, { metadata, spec }: Proposal): Promise<DrivenRoute[]> {
  const reading = routeRefs(spec, metadata.namespace).map(async ({ router: name, ...ref }) => {
    const router = ROUTERS[name];
    const object = await kube.get(router.kind, ref.namespace, ref.name);
    return object ? [{ object, router }] : [];
  });
  return (await Promise.all(reading)).flat();
}

export async function withNeighbours(
  kube: KubeClient,
  route: DrivenRoute,
  namespace: string,
  splits: readonly Split[],
): Promise<DrivenRoute> {
  return { ...route, neighbours: await route.router.readNeighbours?.(kube, route.object, namespace, splits) };
}

/** Every route that Baton may read, or those of this namespace if it may not look further. */
export async function listRoutes(cluster: Cluster, own: string): Promise<DrivenRoute[]> {
  const lists = [...new Set(Object.values(ROUTERS).map(({ kind }) => kind))].map((kind) => {
    const list = (namespace?: string): Promise<KubeObject[]> =>
      cluster.kube.list(kind, { namespace, labels: `!${OWNER_LABEL}` });
    return everywhere(cluster, list)
      .catch((error) => (hasStatus(error, 403) ? list(own) : Promise.reject(error)))
      .catch(ifStatus(404, []));
  });
  return (await Promise.all(lists)).flat().map((object) => ({ object, router: routerFor(object) as RouterDriver }));
}

type ObservedRoutes = Pick<Observed, "routes" | "routeCopies" | "subsetRule" | "routeError">;

export async function observeRoutes(
  cluster: Cluster,
  release: Release,
  cache: ReadCache,
  read: Reader,
): Promise<ObservedRoutes> {
  const { backends } = claimOf(release);
  if (!backends) return { routes: [] };
  const { namespace } = release.metadata;
  const refs = routeRefs(release.spec, namespace);
  const subsets = refs[0]?.destinationRule ? ROUTERS[refs[0].router].subsets : undefined;
  const [results, [rule]] = await Promise.all([
    Promise.allSettled(refs.map((ref) => readWithCopy(ref, backends, read))),
    read(subsets && { kind: subsets.kind, namespace, name: refs[0]?.destinationRule }),
  ]);
  const found = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failure = results.find((result) => result.status === "rejected");
  const hurries = isAborting(release) && ["revert", "withdraw"].includes(release.status.stage) && found.length > 0;
  if (failure && !hurries) throw failure.reason;
  const routes = found.flatMap(({ object, ...rest }) => (object ? { object, ...rest } : []));
  return {
    routes: await verified(cluster, release, cache, routes),
    routeCopies: found.flatMap(({ copy }) => copy ?? []),
    subsetRule: rule && subsets && { object: rule, router: subsets },
    routeError: failure && messageOf(failure.reason),
  };
}

async function readWithCopy(ref: RouteRef, backends: Backends, read: Reader) {
  const router = ROUTERS[ref.router];
  const name = router.copy?.name(ref.name, backends);
  const [[object], [copy]] = await Promise.all([
    read(queryOf(ref)),
    read(name ? queryOf({ ...ref, name }) : undefined),
  ]);
  return { router, object, copy };
}

/** A route that lacks this epoch's mark is about to be written, and no outside service may delay that. */
async function verified(
  { aws, kube }: Cluster,
  release: Release,
  cache: ReadCache,
  routes: readonly DrivenRoute[],
): Promise<readonly Route[]> {
  const backends = claimOf(release).backends as Backends;
  const checksHealth = reads(release, "targetHealth");
  if (!checksHealth && !reads(release, "routeStatus")) return routes;
  const unwritten = routes.some(
    ({ object }) => !markOn(object, release.metadata.uid)?.startsWith(`${release.status.epoch}.`),
  );
  const ask = async ({ router, object }: DrivenRoute): Promise<string | undefined> => {
    if (unwritten && router.isVerifiedOutside?.(object)) return "It has yet to be written.";
    return cache.verified(object, async () =>
      checksHealth
        ? router.checkHealth?.(object, backends, nextBackends(release), aws, kube)
        : router.verify(object, backends, aws, kube),
    );
  };
  return Promise.all(routes.map(async (route) => ({ ...route, pending: await ask(route) })));
}
