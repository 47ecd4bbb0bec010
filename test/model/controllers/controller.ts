import type { KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import type { Condition, KubeObject, OwnerReference, Pod } from "../../sandbox/objects.ts";
import type { Agenda, ControllerName } from "../agenda.ts";
import type { DeleteOptions } from "../api/deletion.ts";
import type { Draft } from "../api/revise.ts";
import type { Api } from "../api/routing.ts";
import type { Call, Writer } from "../api/writer.ts";
import { availableAt, type DaemonSet, type StatefulSet } from "../kinds.ts";
import type { Store, Write } from "../store.ts";

export interface Controller<T extends KubeObject = KubeObject> {
  readonly name: ControllerName;
  /** The kinds that `notice` is told about; all of them if left out. */
  readonly watches?: readonly string[];
  /** Queues the objects that a write to `object` concerns. */
  notice(client: Client, object: KubeObject, write: Write): void;
  /** Does one unit of work. Its own writes bring it back for the rest. */
  sync(client: Client, object: T): void;
}

const RETRY_MS = 5000;

/** One controller's hold on the cluster. It reads the store directly, so it lags only by when it is stepped. */
export class Client {
  readonly store: Store;
  readonly #writer: Writer;
  readonly #agenda: Agenda;
  readonly #name: ControllerName;
  #refused = false;

  constructor({ store, writer }: Api, agenda: Agenda, name: ControllerName) {
    this.store = store;
    this.#writer = writer;
    this.#agenda = agenda;
    this.#name = name;
  }

  /** Runs `controller` on `object`, and again later if one of its writes was refused. */
  run(controller: Controller, object: KubeObject): void {
    this.#refused = false;
    controller.sync(this, object);
    if (this.#refused) this.queue(object, this.store.now() + RETRY_MS);
  }

  queue(object: KubeObject | undefined, dueAt?: number): void {
    if (object) this.#agenda.add(this.#name, object, dueAt);
  }

  /** Queues the object's controlling owner, if that is of this kind. */
  queueOwner({ metadata }: KubeObject, kind: string): void {
    const owner = metadata.ownerReferences?.find((reference) => reference.controller && reference.kind === kind);
    if (owner) this.queue(this.store.withUid(owner.uid));
  }

  createFor(owner: KubeObject, apiVersion: string, kind: string, draft: Draft): KubeResponse {
    const owned = { ...draft, metadata: { ...draft.metadata, ownerReferences: [referenceTo(owner)] } };
    return this.createIn(owner.metadata.namespace, apiVersion, kind, owned);
  }

  createIn(namespace: string | undefined, apiVersion: string, kind: string, draft: Draft): KubeResponse {
    const resource = this.store.resourceOf({ apiVersion, kind });
    return this.#noted(this.#writer.create(resource, namespace, draft, this.#call("create")));
  }

  podsOf(owner: KubeObject): Pod[] {
    return this.store.dependentsOf(owner).filter(({ kind }) => kind === "Pod") as Pod[];
  }

  /** Whether the pod has been ready for `minReadySeconds`. If it has yet to be, its owner is queued for that time. */
  isAvailable(pod: Pod, owner: StatefulSet | DaemonSet): boolean {
    const at = availableAt(pod, owner.spec.minReadySeconds);
    if (at <= this.store.now()) return true;
    if (Number.isFinite(at)) this.queue(owner, at);
    return false;
  }

  /** Returns the object as it now stands, which is `before` if the write was refused. */
  update<T extends KubeObject>(before: T, after: T): T {
    const { status, body } = this.#noted(this.#writer.update(before, after, this.#call("update")));
    return status === 200 ? (body as T) : before;
  }

  /** Writes what a controller reports, which neither admission nor the generation notices. */
  report<T extends KubeObject>(object: T): T {
    return this.store.put(object, { actor: this.#name, verb: "update", subresource: "status" });
  }

  delete(object: KubeObject, options: DeleteOptions = {}): void {
    this.#noted(this.#writer.delete(object, options, this.#call("delete")));
  }

  /** The condition, with the time at which it took its present status. */
  since(condition: Condition, previous: readonly Condition[] | undefined): Condition {
    const same = previous?.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: same?.lastTransitionTime ?? this.store.timestamp() };
  }

  #call(verb: Call["verb"]): Call {
    return { actor: this.#name, verb, untracked: true };
  }

  #noted(response: KubeResponse): KubeResponse {
    this.#refused ||= response.status >= 400;
    return response;
  }
}

function referenceTo({ apiVersion, kind, metadata: { name, uid } }: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}
