import { hasStatus } from "../../adapters/kube/errors.ts";
import { ROUTERS } from "../../adapters/routers/index.ts";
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
  // Most clusters have only some of the routers' kinds.
  const absent = (error: unknown): KubeObject[] | Promise<never> =>
    hasStatus(error, 404) ? [] : Promise.reject(error);
  // One after another, so that a sweep of many clusters needs few connections to each.
  const objects: KubeObject[] = [];
  for (const kind of new Set([...Object.values(TARGETS).map((driver) => driver.kind), KINDS.Service]))
    objects.push(...(await list(kind)));
  const routes: Route[] = [];
  for (const router of Object.values(ROUTERS)) {
    for (const object of await list(router.kind).catch(absent)) routes.push({ object, router });
  }
  return { objects, routes };
}
