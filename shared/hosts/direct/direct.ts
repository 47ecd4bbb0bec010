import { getRelease } from "../../adapters/kube/releases.ts";
import type { StepFunction } from "../../contract/functions.ts";
import { instant } from "../../core/kubernetes/time.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import { DECIDERS } from "../../engine/handlers.ts";
import { stepMessage } from "../../engine/hop/batons.ts";
import { hop } from "../../engine/hop/hop.ts";
import { releaseReconciler } from "../../engine/hop/release-reconciler.ts";
import type { Cluster, Ports } from "../../engine/ports.ts";
import { lackedByRelease, leftToEngine, usesProviders } from "./missing-config.ts";

const MAX_HOPS = 20;

/**
 * Takes the Release's hops that are due, with no queue, and returns it as they leave it. It competes for each baton
 * like a duplicate message would, which is why it is safe beside a running engine. It stops, and calls `onLeft`,
 * at a hop that needs a provider or hook which the config here lacks.
 */
export async function hopDirectly(
  ports: Ports,
  cluster: Cluster,
  namespace: string,
  name: string,
  onLeft?: (why: string) => void,
): Promise<StoredRelease | undefined> {
  for (let hops = 0; ; hops++) {
    const stored = await getRelease(cluster.kube, namespace, name);
    const release = stored && withDefaultStatus(stored);
    const { holder, dueAt } = release?.status.baton ?? {};
    if (!release || !holder || instant(dueAt) > ports.now() || hops === MAX_HOPS) return stored;
    const lacked = usesProviders(release) ? await lackedByRelease(ports, cluster, release) : [];
    if (lacked.length > 0) {
      onLeft?.(leftToEngine(`Release ${name}`, lacked));
      return stored;
    }
    await hop(ports, releaseReconciler(DECIDERS[holder as StepFunction]), stepMessage(cluster, release));
  }
}
