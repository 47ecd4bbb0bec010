import type { KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import type { Pod } from "../../sandbox/objects.ts";
import { hasEnded, isReady, type PodDisruptionBudget } from "../kinds.ts";
import { selects } from "../selectors.ts";
import type { Store } from "../store.ts";
import type { DeleteOptions } from "./deletion.ts";
import { failure } from "./failures.ts";
import type { Call, Writer } from "./writer.ts";

export interface Eviction {
  readonly metadata?: { readonly name?: string };
  readonly deleteOptions?: DeleteOptions;
}

const EVICTED = { status: 201, body: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", code: 201 } };
const TWO_BUDGETS = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";

/** As in Kubernetes, the budget is charged before the preconditions are checked, and a failed one refunds nothing. */
export function evict(store: Store, writer: Writer, pod: Pod, eviction: Eviction, call: Call): KubeResponse {
  const { metadata, deleteOptions = {} } = eviction;
  if (metadata?.name !== pod.metadata.name) return failure(400, "name in URL does not match name in Eviction object");
  const dryRun = call.dryRun || deleteOptions.dryRun?.includes("All");
  const isDown = hasEnded(pod) || pod.status.phase === "Pending" || pod.metadata.deletionTimestamp;
  const [budget, second] = isDown ? [] : budgetsOf(store, pod);
  if (second) return failure(500, TWO_BUDGETS);
  if (budget && (isReady(pod) || !letsUnreadyGo(budget))) {
    const refused = refusalBy(budget);
    if (refused) return refused;
    if (!dryRun) store.put(charged(budget, pod, store), { actor: "apiserver", verb: "update", subresource: "status" });
  }
  const deleted = writer.delete(pod, deleteOptions, { ...call, verb: "delete", subresource: "eviction", dryRun });
  return deleted.status === 200 ? EVICTED : deleted;
}

export function budgetsOf(store: Store, { metadata }: Pod): PodDisruptionBudget[] {
  const budgets = store.list("PodDisruptionBudget", metadata.namespace);
  return budgets.filter(({ spec }) => spec.selector && selects(spec.selector, metadata.labels));
}

function letsUnreadyGo({ spec, status: { currentHealthy, desiredHealthy } }: PodDisruptionBudget): boolean {
  return spec.unhealthyPodEvictionPolicy === "AlwaysAllow" || (currentHealthy >= desiredHealthy && desiredHealthy > 0);
}

function refusalBy({ metadata, status }: PodDisruptionBudget): KubeResponse | undefined {
  const refusal = (why: string): KubeResponse =>
    failure(429, "Cannot evict pod as it would violate the pod's disruption budget.", {
      causes: [{ reason: "DisruptionBudget", message: `The disruption budget ${metadata.name} ${why}` }],
    });
  if (status.observedGeneration !== metadata.generation) {
    return { ...refusal("is still being processed by the server."), retryAfterSeconds: 10 };
  }
  if (status.disruptionsAllowed > 0) return undefined;
  return refusal(`needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`);
}

function charged(budget: PodDisruptionBudget, { metadata }: Pod, store: Store): PodDisruptionBudget {
  const { status } = budget;
  const disruptedPods = { ...status.disruptedPods, [metadata.name]: store.timestamp() };
  return { ...budget, status: { ...status, disruptionsAllowed: status.disruptionsAllowed - 1, disruptedPods } };
}
