// The object that a write asks for, once the API server has put back what a client may not set.

import type { KubeObject, Metadata } from "../../sandbox/objects.ts";
import { share } from "../json.ts";
import type { DaemonSet } from "../kinds.ts";
import type { Resource } from "../resources.ts";
import type { Store } from "../store.ts";
import { defaultedSpec, initialStatus, unlessEmpty } from "./defaults.ts";

/** An object as a client sends it. */
export interface Draft {
  readonly metadata?: Partial<Metadata>;
  readonly spec?: unknown;
  readonly status?: unknown;
}

// Kubernetes' own alphabet for generated names, which cannot spell words.
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const MAX_GENERATED_PREFIX = 58;

export const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

export function encodeName(number: number, length: number): string {
  let name = "";
  for (let rest = number; name.length < length; rest = Math.floor(rest / ALPHABET.length)) {
    name = ALPHABET[rest % ALPHABET.length] + name;
  }
  return name;
}

export function created(store: Store, resource: Resource, namespace: string | undefined, draft: Draft): KubeObject {
  const serial = store.nextSerial();
  const { name, generateName } = draft.metadata ?? {};
  const metadata = {
    ...tidied(draft.metadata),
    name: name ?? (generateName ? generateName.slice(0, MAX_GENERATED_PREFIX) + encodeName(serial, 5) : ""),
    namespace,
    // The serial leads as well, because callers derive short names from either end.
    uid: `${scrambled(serial)}-0000-4000-8000-${serial.toString(16).padStart(12, "0")}`,
    resourceVersion: "",
    generation: resource.countsGenerations ? 1 : undefined,
    creationTimestamp: store.timestamp(),
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  };
  const status = resource.statusSubresource ? initialStatus(resource.kind) : draft.status;
  const object = { ...draft, apiVersion: resource.apiVersion, kind: resource.kind, metadata, status };
  object.spec = defaultedSpec(object, undefined, store);
  return withTemplateGeneration(share(object), undefined);
}

export function updated(store: Store, resource: Resource, before: KubeObject, draft: Draft): KubeObject {
  const old = before.metadata;
  const metadata = {
    ...tidied(draft.metadata),
    name: old.name,
    namespace: old.namespace,
    uid: draft.metadata?.uid ?? old.uid,
    resourceVersion: old.resourceVersion,
    generation: old.generation,
    creationTimestamp: old.creationTimestamp,
    deletionTimestamp: old.deletionTimestamp,
    deletionGracePeriodSeconds: old.deletionGracePeriodSeconds,
  };
  const status = resource.statusSubresource ? before.status : draft.status;
  const object = { ...draft, apiVersion: before.apiVersion, kind: before.kind, metadata, status };
  object.spec = defaultedSpec(object, before, store);
  const after = withTemplateGeneration(share<KubeObject>(object, before), before);
  return old.generation && startsGeneration(before, after)
    ? withMetadata(after, { generation: old.generation + 1 })
    : after;
}

export function withMetadata<T extends KubeObject>(object: T, changes: Partial<Metadata>): T {
  return share({ ...object, metadata: { ...object.metadata, ...changes } }, object);
}

/** The API server counts a DaemonSet's templates in an annotation, whatever a client writes there. */
function withTemplateGeneration(after: KubeObject, before: KubeObject | undefined): KubeObject {
  if (after.kind !== "DaemonSet") return after;
  const edited = (after as DaemonSet).spec.template !== (before as DaemonSet | undefined)?.spec.template;
  const count = Number(before?.metadata.annotations?.[TEMPLATE_GENERATION] ?? 0) + Number(edited);
  const annotations = { ...after.metadata.annotations, [TEMPLATE_GENERATION]: String(count) };
  return share(withMetadata(after, { annotations }), before);
}

function tidied(metadata: Partial<Metadata> = {}): Partial<Metadata> {
  return {
    ...metadata,
    labels: unlessEmpty(metadata.labels),
    annotations: unlessEmpty(metadata.annotations),
    finalizers: unlessEmpty(metadata.finalizers),
    ownerReferences: unlessEmpty(metadata.ownerReferences),
  };
}

function startsGeneration(before: KubeObject, after: KubeObject): boolean {
  if (before.kind === "Deployment" && before.metadata.annotations !== after.metadata.annotations) return true;
  const fields = Object.keys({ ...before, ...after }) as (keyof KubeObject)[];
  return fields.some((field) => field !== "metadata" && before[field] !== after[field]);
}

/** Eight hex digits that differ for every serial and look unrelated. */
function scrambled(serial: number): string {
  return (Math.imul(serial, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0");
}
