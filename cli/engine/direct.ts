import type { StepFunction } from "../../shared/contract/functions.ts";
import { track } from "../../shared/core/origin.ts";
import type { StoredRelease } from "../../shared/core/release.ts";
import { instant } from "../../shared/core/time.ts";
import { getRelease } from "../../shared/kube/releases.ts";
import { stepMessage } from "../../shared/runtime/batons.ts";
import { STEPS } from "../../shared/runtime/handlers.ts";
import { hop } from "../../shared/runtime/hop.ts";
import type { Cluster, Ports } from "../../shared/runtime/ports.ts";
import { releaseCourse } from "../../shared/runtime/release-course.ts";
import { lackedByRelease, leftToEngine, usesProbes } from "./equipment.ts";

const MAX_HOPS = 20;

/**
 * Takes the Release's hops that are due, with no queue, and returns it as they leave it. It competes for each baton
 * like a duplicate message would, which is why it is safe beside a running engine. It stops, and tells `onLeft`,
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
    const release = stored && track(stored);
    const { holder, dueAt } = release?.status.baton ?? {};
    if (!release || !holder || instant(dueAt) > ports.now() || hops === MAX_HOPS) return stored;
    const lacked = usesProbes(release) ? await lackedByRelease(ports, cluster, release) : [];
    if (lacked.length > 0) {
      onLeft?.(leftToEngine(`Release ${name}`, lacked));
      return stored;
    }
    await hop(ports, releaseCourse(STEPS[holder as StepFunction]), stepMessage(cluster, release));
  }
}
