import { availableAt, type DaemonSet, isReady, type StatefulSet } from "../../model/kinds.ts";
import type { Pod } from "../../sandbox/objects.ts";
import { nodeFor } from "../../sandbox/pod-status.ts";
import { App, USER } from "../scenarios/app.ts";
import { type Manifest, NAME, service, templateOf, versionOf } from "../scenarios/manifests.ts";

/** The headless Service by which a StatefulSet's pods find each other. */
export const GOVERNING_SERVICE = "peers";

export type Workload = StatefulSet | DaemonSet;
export type UpdateStrategy = Workload["spec"]["updateStrategy"];

/** An app whose target is a StatefulSet or a DaemonSet. */
export class InPlaceApp extends App {
  /** As the API server stored it for the target's owner, who never changes it. */
  ownersStrategy!: UpdateStrategy;
  #nodes = 0;

  protected override installWorkload(version: string): void {
    const { namespace, shape } = this;
    if (shape.kind === "DaemonSet") for (let left = shape.replicas; left > 0; left--) this.addNode();
    else {
      const governing = service(namespace, GOVERNING_SERVICE);
      this.declare({ ...governing, spec: { ...(governing.spec as object), clusterIP: "None" } });
    }
    // Pods that start beside a minReadySeconds would not be available when the run begins.
    this.create(this.manifestOf(version, { minReadySeconds: undefined }));
    this.site.cluster.settle();
    this.patch(this.workload, { spec: shape.inPlace?.spec ?? {} });
    this.ownersStrategy = (this.target as Workload).spec.updateStrategy;
    if (!shape.inPlace?.budget) return;
    const spec = { ...shape.inPlace.budget, selector: { matchLabels: { app: NAME } } };
    this.create({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { namespace, name: NAME }, spec });
  }

  manifestOf(version: string, overrides: object = {}): Manifest {
    const { kind, replicas, inPlace } = this.shape;
    const spec = {
      selector: { matchLabels: { app: NAME } },
      template: templateOf(version),
      ...(kind === "StatefulSet" && { replicas, serviceName: GOVERNING_SERVICE }),
      ...inPlace?.spec,
      ...overrides,
    };
    return { apiVersion: "apps/v1", kind, metadata: { namespace: this.namespace, name: NAME }, spec };
  }

  override get target(): Workload | undefined {
    return super.target as Workload | undefined;
  }

  /** The target's pods that have not been told to stop. */
  get pods(): Pod[] {
    const uid = this.target?.metadata.uid;
    return this.list("Pod").filter(
      ({ metadata }) => uid && metadata.ownerReferences?.[0]?.uid === uid && !metadata.deletionTimestamp,
    );
  }

  /** The places that should have a pod: a StatefulSet's pod names from the lowest ordinal up, or the nodes. */
  get slots(): string[] {
    if (this.shape.kind === "DaemonSet") return this.site.cluster.list("Node").map(({ metadata }) => metadata.name);
    const { replicas = 0, ordinals } = (this.target as StatefulSet | undefined)?.spec ?? {};
    return Array.from({ length: replicas }, (_, position) => `${NAME}-${(ordinals?.start ?? 0) + position}`);
  }

  slotOf(pod: Pod): string {
    return this.shape.kind === "DaemonSet" ? nodeFor(pod.spec) : pod.metadata.name;
  }

  /** Where no pod is ready: the version that a StatefulSet last rolled out in full. */
  get lastServed(): string | undefined {
    const current = (this.target as StatefulSet | undefined)?.status.currentRevision;
    return this.pods.some(isReady) || !current ? undefined : versionOf(this.get("ControllerRevision", current)?.data);
  }

  readyOn(version: string | undefined): Pod[] {
    return this.pods.filter((pod) => isReady(pod) && versionOf(pod) === version);
  }

  /** How many slots have no pod that has been ready for `minReadySeconds` at this time. */
  unavailable(at: number): number {
    const available = this.pods.filter((pod) => availableAt(pod, this.target?.spec.minReadySeconds) <= at);
    return this.slots.filter((slot) => !available.some((pod) => this.slotOf(pod) === slot)).length;
  }

  /** Its name sorts anywhere among the others'. */
  addNode(): void {
    const body = { metadata: { name: `node-${(++this.#nodes * 7) % 10}${this.#nodes}` } };
    this.site.cluster.handle({ method: "POST", path: "/api/v1/nodes", body }, USER);
  }

  removeNode(name: string): void {
    this.site.cluster.handle({ method: "DELETE", path: `/api/v1/nodes/${name}` }, USER);
  }
}

/** Whether the model's kubelet never makes a pod of this version ready. */
export function isBroken(version: string | undefined): boolean {
  return /crash|unready|missing/.test(version ?? "");
}
