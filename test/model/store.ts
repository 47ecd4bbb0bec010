import { type KubeObject, timestamp } from "../sandbox/objects.ts";
import { share } from "./json.ts";
import type { ObjectOf } from "./kinds.ts";
import { Catalog, type Resource } from "./resources.ts";

export interface Cause {
  /** The request's `fieldManager`, or else whoever sent it. */
  readonly actor: string;
  readonly verb: "create" | "update" | "patch" | "delete";
  readonly subresource?: "status" | "eviction";
}

export interface Write extends Cause {
  /** Undefined for a new object. */
  readonly before: KubeObject | undefined;
  /** Undefined once the object is gone, whatever the verb: an update may remove its last finalizer. */
  readonly after: KubeObject | undefined;
}

/** How many writes a watch can go back. */
const LOG_LENGTH = 1000;

/** More than a scripted run uses, so that no new uid or address repeats a loaded one. */
const SERIALS_SKIPPED_ON_LOAD = 100_000;

type Objects = Map<string, KubeObject>;

/** The model's etcd: frozen objects, their indexes, and the clock and counters that stand in for chance. */
export class Store {
  readonly catalog: Catalog;
  readonly now: () => number;
  readonly #onWrite: (write: Write) => void;
  readonly #tables = new Map<Resource | undefined, Map<string, Objects>>();
  readonly #byUid: Objects = new Map();
  readonly #byOwner = new Map<string, Objects>();
  readonly #log: Write[] = [];
  #version = 0;
  #serial = 0;
  #second = Number.NaN;
  #timestamp = "";

  constructor(resources: readonly Resource[], now: () => number, onWrite: (write: Write) => void) {
    this.catalog = new Catalog(resources);
    this.now = now;
    this.#onWrite = onWrite;
  }

  get version(): string {
    return String(this.#version);
  }

  /** The write that made this version, unless that is yet to come or has been forgotten. */
  writeOf(version: number): Write | undefined {
    return version <= this.#version && version > this.#version - LOG_LENGTH
      ? this.#log[version % LOG_LENGTH]
      : undefined;
  }

  nextSerial(): number {
    return ++this.#serial;
  }

  timestamp(): string {
    const second = Math.floor(this.now() / 1000);
    if (second !== this.#second) this.#timestamp = timestamp(second * 1000);
    this.#second = second;
    return this.#timestamp;
  }

  resourceOf({ kind, apiVersion }: Pick<KubeObject, "kind" | "apiVersion">): Resource {
    const resource = this.catalog.of(kind, apiVersion);
    if (!resource) throw new Error(`the model does not serve ${apiVersion} ${kind}`);
    return resource;
  }

  find(resource: Resource | undefined, namespace: string | undefined, name: string): KubeObject | undefined {
    return this.#tables
      .get(resource)
      ?.get(namespace ?? "")
      ?.get(name);
  }

  /** Without a namespace, across all of them. */
  findAll(resource: Resource | undefined, namespace?: string): KubeObject[] {
    const table = this.#tables.get(resource);
    if (namespace) return [...(table?.get(namespace)?.values() ?? [])];
    return [...(table?.values() ?? [])].flatMap((objects) => [...objects.values()]);
  }

  get<Kind extends string>(kind: Kind, namespace: string | undefined, name: string): ObjectOf<Kind> | undefined {
    return this.find(this.catalog.of(kind), namespace, name) as ObjectOf<Kind> | undefined;
  }

  list<Kind extends string>(kind: Kind, namespace?: string): ObjectOf<Kind>[] {
    return this.findAll(this.catalog.of(kind), namespace) as ObjectOf<Kind>[];
  }

  contentsOf(namespace: string): KubeObject[] {
    return [...this.#tables.keys()].flatMap((resource) => this.findAll(resource, namespace));
  }

  withUid(uid: string): KubeObject | undefined {
    return this.#byUid.get(uid);
  }

  /** Oldest first. */
  dependentsOf({ metadata }: KubeObject): KubeObject[] {
    const dependents = this.#byOwner.get(metadata.uid);
    return dependents ? [...dependents.values()] : [];
  }

  /** Stores `object` under a new resourceVersion, unless that would change nothing. */
  put<T extends KubeObject>(object: T, cause: Cause): T {
    const before = this.#byUid.get(object.metadata.uid);
    const shared = share(object, before);
    if (shared === before) return shared;
    const metadata = Object.freeze({ ...shared.metadata, resourceVersion: String(++this.#version) });
    const after = Object.freeze({ ...shared, metadata });
    if (before && before.metadata.ownerReferences !== metadata.ownerReferences) this.#disown(before);
    this.#tableOf(after).set(metadata.name, after);
    this.#byUid.set(metadata.uid, after);
    for (const { uid } of metadata.ownerReferences ?? []) mapAt(this.#byOwner, uid).set(metadata.uid, after);
    this.#announce({ actor: cause.actor, verb: cause.verb, subresource: cause.subresource, before, after });
    return after;
  }

  /** Takes in the objects of another model cluster, with their uids and resourceVersions. */
  load(objects: readonly KubeObject[]): void {
    const versionOf = ({ metadata }: KubeObject): number => Number(metadata.resourceVersion);
    this.#serial += SERIALS_SKIPPED_ON_LOAD;
    for (const object of objects.toSorted((a, b) => versionOf(a) - versionOf(b))) {
      this.#version = versionOf(object) - 1;
      this.put(object, { actor: "system", verb: "create" });
    }
  }

  remove(before: KubeObject, { actor, verb }: Cause): void {
    this.#version++;
    this.#tableOf(before).delete(before.metadata.name);
    this.#byUid.delete(before.metadata.uid);
    this.#disown(before);
    this.#announce({ actor, verb, subresource: undefined, before, after: undefined });
  }

  #announce(write: Write): void {
    this.#log[this.#version % LOG_LENGTH] = write;
    this.#onWrite(write);
  }

  #tableOf(object: KubeObject): Objects {
    return mapAt(mapAt(this.#tables, this.resourceOf(object)), object.metadata.namespace ?? "");
  }

  #disown({ metadata }: KubeObject): void {
    for (const { uid } of metadata.ownerReferences ?? []) {
      const siblings = this.#byOwner.get(uid);
      siblings?.delete(metadata.uid);
      if (siblings?.size === 0) this.#byOwner.delete(uid);
    }
  }
}

function mapAt<Key, Value>(maps: Map<Key, Map<string, Value>>, key: Key): Map<string, Value> {
  const map = maps.get(key) ?? new Map<string, Value>();
  if (map.size === 0) maps.set(key, map);
  return map;
}
