import type { KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { share } from "../json.ts";
import type { Resource } from "../resources.ts";
import type { Cause, Store } from "../store.ts";
import { type DeleteOptions, isReleased, markedDeleted } from "./deletion.ts";
import * as fail from "./failures.ts";
import { managedFieldsAfter } from "./managed-fields.ts";
import { created, type Draft, updated, withMetadata } from "./revise.ts";
import { flawIn } from "./validation.ts";

export interface Refusal {
  readonly message: string;
  /** Defaults to 403, as for a quota. A ValidatingAdmissionPolicy answers 422. */
  readonly status?: number;
}

/** `before` is undefined for a creation and `after` for a deletion. Dry runs are judged too. */
export type Admission = (
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  cause: Cause,
) => Refusal | undefined;

/** Changes an update before it is judged, as a MutatingAdmissionPolicy does. */
export type Mutation = (before: KubeObject, draft: Draft, call: Call) => Draft;

export interface Call extends Cause {
  readonly dryRun?: boolean;
  /** Leaves `managedFields` alone, which saves the model's own controllers the time. */
  readonly untracked?: boolean;
}

const MODIFIED = "the object has been modified; please apply your changes to the latest version and try again";

/** The API server's writing verbs: preconditions, validation, admission, and then the store. */
export class Writer {
  readonly admissions = new Set<Admission>();
  readonly mutations: Mutation[] = [];
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  create(resource: Resource, namespace: string | undefined, draft: Draft, call: Call): KubeResponse {
    const object = created(this.#store, resource, namespace, draft);
    const { name } = object.metadata;
    const refused = this.#refuseNamespace(resource, object) ?? this.#refuse(resource, undefined, object, call);
    if (refused) return refused;
    if (draft.metadata?.resourceVersion) {
      return fail.failure(500, "resourceVersion should not be set on objects to be created");
    }
    if (this.#store.find(resource, namespace, name)) return fail.alreadyExists(resource, name);
    return { status: 201, body: this.#save(undefined, this.#tracked(undefined, object, call), call) };
  }

  update(before: KubeObject, draft: Draft, call: Call): KubeResponse {
    const resource = this.#store.resourceOf(before);
    const version = draft.metadata?.resourceVersion;
    if (version && version !== before.metadata.resourceVersion) {
      return fail.conflict(resource, before.metadata.name, MODIFIED);
    }
    const after = call.subresource
      ? share({ ...before, status: draft.status }, before)
      : updated(
          this.#store,
          resource,
          before,
          this.mutations.reduce((each, mutate) => mutate(before, each, call), draft),
        );
    const refused = this.#refuse(resource, before, after, call);
    return refused ?? { status: 200, body: this.#save(before, this.#tracked(before, after, call), call) };
  }

  delete(before: KubeObject, options: DeleteOptions, call: Call): KubeResponse {
    const resource = this.#store.resourceOf(before);
    const refused = unmetPrecondition(resource, before, options) ?? this.#admit(resource, before, undefined, call);
    if (refused) return refused;
    const after = this.#save(before, markedDeleted(before, options, this.#store.now()), call);
    if (!isReleased(after) || after.kind === "Pod" || after.kind === "Service") return { status: 200, body: after };
    const details = { ...fail.detailsOf(resource, before.metadata.name), uid: before.metadata.uid };
    return { status: 200, body: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details } };
  }

  #save(before: KubeObject | undefined, after: KubeObject, call: Call): KubeObject {
    if (call.dryRun) return after;
    if (!before || !isReleased(after)) return this.#store.put(after, call);
    this.#store.remove(before, call);
    return after;
  }

  #tracked(before: KubeObject | undefined, after: KubeObject, call: Call): KubeObject {
    if (call.untracked || before === after || this.#store.resourceOf(after).untracked) return after;
    return withMetadata(after, { managedFields: managedFieldsAfter(before, after, call, this.#store.timestamp()) });
  }

  #refuse(resource: Resource, before: KubeObject | undefined, after: KubeObject, call: Call) {
    const flaw = flawIn(after, before, this.#store);
    return flaw ? fail.invalid(resource, after.metadata.name, flaw) : this.#admit(resource, before, after, call);
  }

  #admit(resource: Resource, before: KubeObject | undefined, after: KubeObject | undefined, call: Call) {
    for (const admit of this.admissions) {
      const refusal = admit(before, after, call);
      if (refusal)
        return fail.forbidden(resource, (after ?? before)?.metadata.name ?? "", refusal.message, refusal.status);
    }
    return undefined;
  }

  #refuseNamespace(resource: Resource, { metadata: { name, namespace } }: KubeObject): KubeResponse | undefined {
    if (namespace === undefined) return undefined;
    const home = this.#store.get("Namespace", undefined, namespace);
    if (!home) return fail.notFound(this.#store.resourceOf({ apiVersion: "v1", kind: "Namespace" }), namespace);
    return home.metadata.deletionTimestamp ? fail.namespaceTerminating(resource, name, namespace) : undefined;
  }
}

export function unmetPrecondition(
  resource: Resource,
  { metadata }: KubeObject,
  { preconditions }: DeleteOptions,
): KubeResponse | undefined {
  for (const field of ["uid", "resourceVersion"] as const) {
    const wanted = preconditions?.[field];
    if (!wanted || wanted === metadata[field]) continue;
    const why = `Precondition failed: ${field} in precondition: ${wanted}, ${field} in object meta: ${metadata[field]}`;
    return fail.conflict(resource, metadata.name, why);
  }
  return undefined;
}
