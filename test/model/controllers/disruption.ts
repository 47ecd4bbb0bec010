import type { Pod } from "../../sandbox/objects.ts";
import { unlessEmpty } from "../api/defaults.ts";
import { budgetsOf } from "../api/eviction.ts";
import { isReady, type PodDisruptionBudget, type ReplicaSet, scaledUp } from "../kinds.ts";
import { selects } from "../selectors.ts";
import type { Store } from "../store.ts";
import type { Client, Controller } from "./controller.ts";

/** How long a pod whose eviction was granted counts as gone, should it stay. */
const DELETION_TIMEOUT_MS = 120_000;

const NOT_SCALABLE = "daemonsets.apps does not implement the scale subresource";

/** Keeps the status of each PodDisruptionBudget. As in Kubernetes, it watches no workload. */
export const disruptionController: Controller<PodDisruptionBudget> = {
  name: "disruption",
  watches: ["PodDisruptionBudget", "Pod"],

  notice(client, object, { actor }) {
    if (object.kind === "Pod") for (const budget of budgetsOf(client.store, object as Pod)) client.queue(budget);
    else if (actor !== "disruption") client.queue(object);
  },

  sync(client, budget) {
    const { metadata, spec } = budget;
    const pods = client.store
      .list("Pod", metadata.namespace)
      .filter((pod) => spec.selector && selects(spec.selector, pod.metadata.labels));
    const expectedPods = typeof spec.minAvailable === "number" ? pods.length : scaleOf(client.store, pods);
    if (expectedPods === undefined)
      return report(client, budget, { ...budget.status, disruptionsAllowed: 0 }, NOT_SCALABLE);
    const desiredHealthy =
      spec.maxUnavailable === undefined
        ? scaledUp(spec.minAvailable ?? 0, expectedPods)
        : Math.max(0, expectedPods - scaledUp(spec.maxUnavailable, expectedPods));
    const staying = pods.filter((pod) => !pod.metadata.deletionTimestamp);
    const disruptedPods = stillDisrupted(client, budget, staying);
    const currentHealthy = staying.filter((pod) => isReady(pod) && !disruptedPods[pod.metadata.name]).length;
    report(client, budget, {
      observedGeneration: metadata.generation,
      disruptionsAllowed: expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0,
      currentHealthy,
      desiredHealthy,
      expectedPods,
      disruptedPods: unlessEmpty(disruptedPods),
    });
  },
};

/** The sum of the replicas of the pods' workloads. Undefined if one of them has no such field. */
function scaleOf(store: Store, pods: readonly Pod[]): number | undefined {
  const ownerOf = ({ metadata }: Pod | ReplicaSet) =>
    store.withUid(metadata.ownerReferences?.[0]?.uid ?? "") as ReplicaSet | undefined;
  const workloads = new Set(pods.flatMap((pod) => ownerOf(pod) ?? []).map((owner) => ownerOf(owner) ?? owner));
  const scale = [...workloads].reduce((sum, { spec }) => sum + spec.replicas, 0);
  return Number.isNaN(scale) ? undefined : scale;
}

/** The list goes by name, so a StatefulSet's new pod stays on it if the controller did not see the old one go. */
function stillDisrupted(client: Client, budget: PodDisruptionBudget, pods: readonly Pod[]): Record<string, string> {
  const disrupted: Record<string, string> = {};
  for (const [name, since] of Object.entries(budget.status.disruptedPods ?? {})) {
    const until = Date.parse(since) + DELETION_TIMEOUT_MS;
    if (until <= client.store.now() || !pods.some(({ metadata }) => metadata.name === name)) continue;
    disrupted[name] = since;
    client.queue(budget, until);
  }
  return disrupted;
}

function report(
  client: Client,
  budget: PodDisruptionBudget,
  status: PodDisruptionBudget["status"],
  failure?: string,
): void {
  const allowed = status.disruptionsAllowed > 0;
  const condition = {
    type: "DisruptionAllowed",
    status: allowed ? "True" : "False",
    reason: failure ? "SyncFailed" : allowed ? "SufficientPods" : "InsufficientPods",
    message: failure ?? "",
  };
  client.report({ ...budget, status: { ...status, conditions: [client.since(condition, budget.status.conditions)] } });
}
