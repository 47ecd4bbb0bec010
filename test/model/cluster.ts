/**
 * A deterministic, in-memory Kubernetes cluster. contract.ts holds it to a real control plane.
 *
 *   const cluster = new ModelCluster({ now });     it starts with the namespace `default`
 *   cluster.handle(request, sender?)               the API server; `transport` is the same behind a promise
 *   cluster.get(kind, namespace, name)             direct reads; `list(kind, namespace?)` too
 *   cluster.onWrite(({ actor, verb, before, after }) => ...)
 *   cluster.admit((before, after) => refusal)      a guard or a quota; both return their own undoing
 *   cluster.pending()                              the controller tasks that are due; nothing runs by itself
 *   cluster.step(pick?)                            does one of them; `settle(only?)` does all
 *   cluster.nextDueAt()                            when a slow pod starts, or a refused write is retried
 *   cluster.setReady(pod, ready), cluster.kill(pod)
 *
 * Objects are frozen and never copied for a reader, and an unchanged part keeps its identity across writes.
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { KubeRequest, KubeResponse, Transport } from "../../shared/adapters/kube/transport.ts";
import type { KubeObject, Pod } from "../sandbox/objects.ts";
import { Agenda, type ControllerName, type Task } from "./agenda.ts";
import { type Api, route } from "./api/routing.ts";
import { Cursor, type WatchEvent } from "./api/watching.ts";
import { type Admission, type Mutation, Writer } from "./api/writer.ts";
import { Client, type Controller } from "./controllers/controller.ts";
import { daemonSetController } from "./controllers/daemon-set.ts";
import { deploymentController } from "./controllers/deployment.ts";
import { disruptionController } from "./controllers/disruption.ts";
import { endpointSliceController } from "./controllers/endpoint-slice.ts";
import { garbageCollector } from "./controllers/garbage-collector.ts";
import { gatewayController } from "./controllers/gateway.ts";
import { jobController } from "./controllers/job.ts";
import { evicted, kubeletController, withReadiness } from "./controllers/kubelet.ts";
import { namespaceController } from "./controllers/namespace.ts";
import { replicaSetController } from "./controllers/replica-set.ts";
import { statefulSetController } from "./controllers/stateful-set.ts";
import type { ObjectOf } from "./kinds.ts";
import { KNOWN_RESOURCES, type Resource } from "./resources.ts";
import { Store, type Write } from "./store.ts";

export interface ModelOptions {
  /** Milliseconds since the epoch. */
  readonly now: () => number;
  /** Needed only for a resource that differs from the usual custom one, as by having no status subresource. */
  readonly resources?: readonly Resource[];
  /** Controllers that do not run. */
  readonly without?: readonly ControllerName[];
}

const CONTROLLERS: readonly Controller[] = [
  deploymentController,
  replicaSetController,
  statefulSetController,
  daemonSetController,
  disruptionController,
  jobController,
  kubeletController,
  endpointSliceController,
  gatewayController,
  garbageCollector,
  namespaceController,
];

// A real API server names a writer after its user agent, which the HTTP transport sets to this.
const DEFAULT_SENDER = "baton";
const WATCH_TICK_MS = 10;
const MAX_SETTLING_ROUNDS = 100_000;

export class ModelCluster {
  readonly transport: Transport = async (request) => {
    const { body, ...response } = this.handle(request);
    const seconds = Number(request.query?.timeoutSeconds);
    return { ...response, body: body instanceof Cursor ? this.#stream(body, seconds) : body };
  };
  readonly #api: Api;
  readonly #agenda = new Agenda();
  readonly #controllers: readonly { readonly controller: Controller; readonly client: Client }[];
  readonly #listeners = new Set<(write: Write) => void>();

  constructor({ now, resources = [], without = [] }: ModelOptions) {
    const store = new Store([...resources, ...KNOWN_RESOURCES], now, (write) => this.#announce(write));
    this.#api = { store, writer: new Writer(store) };
    this.#controllers = CONTROLLERS.filter(({ name }) => !without.includes(name)).map((controller) => ({
      controller,
      client: new Client(this.#api, this.#agenda, controller.name),
    }));
    this.handle({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: "default" } } }, "system");
  }

  /** `sender` is the actor of a write that names no `fieldManager`. */
  handle(request: KubeRequest, sender: string = DEFAULT_SENDER): KubeResponse {
    return route(this.#api, request, sender);
  }

  get<Kind extends string>(kind: Kind, namespace: string | undefined, name: string): ObjectOf<Kind> | undefined {
    return this.#api.store.get(kind, namespace, name);
  }

  list<Kind extends string>(kind: Kind, namespace?: string): ObjectOf<Kind>[] {
    return this.#api.store.list(kind, namespace);
  }

  /** Fills a new cluster with the objects of another. No admission sees them, and the controllers look at each. */
  load(objects: readonly KubeObject[]): void {
    this.#api.store.load(objects);
  }

  /** Called after each write that changed something, the controllers' too. A listener may read but not write. */
  onWrite(listener: (write: Write) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  admit(admission: Admission): () => void {
    this.#api.writer.admissions.add(admission);
    return () => this.#api.writer.admissions.delete(admission);
  }

  mutate(mutation: Mutation): void {
    this.#api.writer.mutations.push(mutation);
  }

  /** Oldest first. */
  pending(): Task[] {
    return this.#agenda.due(this.#api.store.now());
  }

  /** Now if a task is due, later if one is waiting for its time, and undefined if there is none. */
  nextDueAt(): number | undefined {
    return this.#agenda.nextDueAt(this.#api.store.now());
  }

  /** Does the task that `pick` chooses among those due, and returns it. */
  step(pick: (due: readonly Task[]) => Task | undefined = (due) => due[0]): Task | undefined {
    const due = this.pending();
    const task = due.length > 0 ? pick(due) : undefined;
    if (task) this.perform(task);
    return task;
  }

  /** Works until no task is due, or none that `only` accepts. */
  settle(only: (task: Task) => boolean = () => true): void {
    for (let round = 0; round < MAX_SETTLING_ROUNDS; round++) {
      const due = this.pending().filter(only);
      if (due.length === 0) return;
      for (const task of due) this.perform(task);
    }
    throw new Error(`the controllers do not come to rest: ${JSON.stringify(this.pending())}`);
  }

  /** Makes the readiness probe of a running pod pass or fail, until this is called again. */
  setReady(pod: Pod, ready: boolean): void {
    this.#reportOn(pod, (live, time) => (live.status.phase === "Running" ? withReadiness(live, ready, time) : live));
  }

  /** Evicts a pod with no grace. Its workload will replace it. */
  kill(pod: Pod): void {
    this.#reportOn(pod, evicted);
  }

  #reportOn({ metadata }: Pod, change: (live: Pod, time: string) => Pod): void {
    const { store } = this.#api;
    const live = store.withUid(metadata.uid) as Pod | undefined;
    if (live) store.put(change(live, store.timestamp()), { actor: "kubelet", verb: "update", subresource: "status" });
  }

  /** Does one of the tasks that `pending` returned. */
  perform(task: Task): void {
    this.#agenda.remove(task);
    const object = this.#api.store.withUid(task.uid);
    const owner = this.#controllers.find(({ controller }) => controller.name === task.controller);
    if (object) owner?.client.run(owner.controller, object);
  }

  /** In real time, whatever the model's clock. */
  async *#stream(cursor: Cursor, seconds: number): AsyncIterable<WatchEvent> {
    for (const end = performance.now() + seconds * 1000; performance.now() < end; ) {
      const event = cursor.next();
      if (event) yield event;
      else await sleep(WATCH_TICK_MS);
    }
  }

  #announce(write: Write): void {
    const object = write.after ?? write.before;
    for (const { controller, client } of this.#controllers) {
      if (object && (controller.watches?.includes(object.kind) ?? true)) controller.notice(client, object, write);
    }
    for (const listener of this.#listeners) listener(write);
  }
}
