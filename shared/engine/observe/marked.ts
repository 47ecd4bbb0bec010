import { hasStatus, ifStatus } from "../../adapters/kube/errors.ts";
import { MARKING_ROUTERS, ROUTERS, routerFor } from "../../adapters/routers/index.ts";
import { KINDS, type Kind } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Target } from "../../core/model/observed.ts";
import type { Marked } from "../../core/model/preflight.ts";
import type { Route } from "../../core/model/router.ts";
import { markLabel } from "../../core/ownership/marks.ts";
import { driverFor, TARGETS } from "../../core/targets/index.ts";
import { everywhere } from "../namespaces.ts";
import type { Cluster } from "../ports.ts";
import { ifAllowed, readRevisions } from "./live-target.ts";

/** All objects, of every kind that Baton marks, that have this label. */
export async function listMarked(cluster: Cluster, labels: string): Promise<Marked> {
  const list = (kind: Kind): Promise<KubeObject[]> =>
    everywhere(cluster, (namespace) => cluster.kube.list(kind, { namespace, labels }));
  // One after another, so that a sweep of many clusters needs few connections to each.
  const objects: KubeObject[] = [];
  // Services are a kind of target, so those that are only pinned are found here too.
  for (const driver of Object.values(TARGETS)) objects.push(...(await ifAllowed(driver, list(driver.kind))));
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

/** All that one owner has marked, with what it takes to undo that. */
export async function readLeftovers(cluster: Cluster, owner: string): Promise<Marked> {
  const marked = await listMarked(cluster, markLabel(owner));
  const targets = marked.objects.filter((object) => driverFor(object)?.pods?.inPlace) as Target[];
  const entries = targets.map(async (target) => [target.metadata.uid, await readRevisions(cluster.kube, target)]);
  return { ...marked, revisions: Object.fromEntries(await Promise.all(entries)) };
}

function isAbsent(error: unknown, kind: Kind): boolean {
  return (
    hasStatus(error, 404) || (hasStatus(error, 403) && !Object.values(ROUTERS).some((router) => router.kind === kind))
  );
}
