import { hasStatus, ifStatus } from "../../adapters/kube/errors.ts";
import { MARKING_ROUTERS, ROUTERS, routerFor } from "../../adapters/routers/index.ts";
import { KINDS, type Kind } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Marked } from "../../core/model/preflight.ts";
import type { Route } from "../../core/model/router.ts";
import { TARGETS } from "../../core/targets/index.ts";
import { everywhere } from "../namespaces.ts";
import type { Cluster } from "../ports.ts";

/** All objects, of every kind that Baton marks, that have this label. */
export async function listMarked(cluster: Cluster, labels: string): Promise<Marked> {
  const list = (kind: Kind): Promise<KubeObject[]> =>
    everywhere(cluster, (namespace) => cluster.kube.list(kind, { namespace, labels }));
  // One after another, so that a sweep of many clusters needs few connections to each.
  const objects: KubeObject[] = [];
  for (const kind of new Set([...Object.values(TARGETS).map((driver) => driver.kind), KINDS.Service]))
    objects.push(...(await list(kind)));
  // An earlier `baton install` gave no right to budgets or Jobs, and then none is marked.
  for (const kind of [KINDS.PodDisruptionBudget, KINDS.Job])
    objects.push(...(await list(kind).catch(ifStatus(403, []))));
  const routes: Route[] = [];
  for (const kind of new Set(MARKING_ROUTERS.map((router) => router.kind))) {
    // Most clusters have only some of the routers' kinds, and an earlier `baton install` gave no right to some.
    const found = await list(kind).catch((error) => (isAbsent(error, kind) ? [] : Promise.reject(error)));
    routes.push(...found.map((object) => ({ object, router: routerFor(object) })));
  }
  return { objects, routes };
}

function isAbsent(error: unknown, kind: Kind): boolean {
  return (
    hasStatus(error, 404) || (hasStatus(error, 403) && !Object.values(ROUTERS).some((router) => router.kind === kind))
  );
}
