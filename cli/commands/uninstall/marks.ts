import { isStale } from "../../../shared/adapters/kube/errors.ts";
import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { cleanUp, deadOwners } from "../../../shared/core/release/leftovers.ts";
import { applyEffects } from "../../../shared/engine/hop/effects.ts";
import { listMarked, readLeftovers } from "../../../shared/engine/observe/marked.ts";
import type { Cluster, Ports } from "../../../shared/engine/ports.ts";

export async function markedObjects(cluster: Cluster): Promise<KubeObject[]> {
  const { objects, routes } = await listMarked(cluster, HOLD_LABEL);
  return [...objects, ...routes.map(({ object }) => object)];
}

/** One round of undoing every mark, which is safe only when no Release can exist. Returns true once no mark is left. */
export async function clearMarks(ports: Ports, cluster: Cluster): Promise<boolean> {
  const owners = deadOwners(await markedObjects(cluster), []);
  for (const owner of owners) {
    const { effects } = cleanUp(owner, await readLeftovers(cluster, owner), ports.now());
    await applyEffects(ports, cluster, effects).catch((error) => isStale(error) || Promise.reject(error));
  }
  return owners.length === 0;
}
