import type { KubeClient, Listing } from "../../adapters/kube/client.ts";
import { SECOND } from "../../contract/duration.ts";
import { type Kind, kindOf, type Query } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import { same } from "../../core/kubernetes/values.ts";

interface Entry extends Listing<KubeObject> {
  readonly query: Query;
  readonly cached?: boolean;
}

/** What a write has left of an object. Undefined if only a read can tell. */
export type Written = KubeObject | "gone" | undefined;

/** For how long a turn may decide on what the turn before it read. */
export const FRESH = SECOND;

/** A pause fences nothing, so a write may follow it by as many milliseconds as this. */
const A_MOMENT = 100;

/** What a function has seen of the cluster while it holds a baton, its own writes included. It reads nothing twice. */
export class ReadCache {
  readonly #kube: KubeClient;
  readonly now: () => Instant;
  #entries = new Map<string, Entry>();
  readonly #answers = new Map<string, Promise<string | undefined>>();
  #since: Instant;
  #listsCached = false;
  /** When the baton was last known to be current, and the uids of the objects that may have been fenced since. */
  #confirmation: { readonly at: Instant; readonly except: Set<string | undefined> } | undefined;

  /** With `earlier`, it goes on from where the hop before has left off. */
  constructor(kube: KubeClient, now: () => Instant, earlier?: ReadCache) {
    this.#kube = kube;
    this.now = now;
    this.#since = earlier ? earlier.#since : now();
    if (!earlier) return;
    this.#entries = earlier.#entries;
    this.#confirmation = earlier.#confirmation;
    this.expire();
  }

  /** Whether the baton was current a moment ago, and these objects had been read by then, and so before any later fence. */
  isConfirmed(objects: readonly KubeObject[]): boolean {
    if (!this.#confirmation) return false;
    const { at, except } = this.#confirmation;
    return this.isFresh && this.now() - at <= A_MOMENT && !objects.some(({ metadata }) => except.has(metadata.uid));
  }

  confirm(): void {
    this.#confirmation = { at: this.now(), except: new Set() };
  }

  get isFresh(): boolean {
    return this.now() - this.#since <= FRESH;
  }

  async read<T extends KubeObject>(query: Query | undefined): Promise<T[]> {
    if (!query) return [];
    const key = keyOf(query);
    // A reply that comes after `forget` goes with what was forgotten.
    const entries = this.#entries;
    const known = entries.get(key);
    const entry = known ?? (await this.#fetch(query));
    entries.set(key, entry);
    if (!known) for (const { metadata } of entry.items) this.#confirmation?.except.add(metadata.uid);
    return entry.items as T[];
  }

  /** Asks about one version of an object once a turn, since the answer may be an outside service's. */
  verified({ metadata }: KubeObject, ask: () => Promise<string | undefined>): Promise<string | undefined> {
    const key = `${metadata.uid}/${metadata.resourceVersion}`;
    const answer = this.#answers.get(key) ?? ask();
    this.#answers.set(key, answer);
    return answer;
  }

  /** While `decide` runs, lists come from the API server's cache. They are kept only if its result is `harmless`. */
  async withCachedLists<T>(decide: () => Promise<T>, harmless: (result: T) => boolean): Promise<T> {
    this.#listsCached = true;
    const result = await decide().finally(() => {
      this.#listsCached = false;
    });
    if (harmless(result)) return result;
    this.#drop(({ cached }) => cached === true);
    return decide();
  }

  /** Takes in objects that were read past the cache since it last forgot. */
  remember(objects: readonly KubeObject[]): void {
    for (const object of objects) {
      const { namespace, name } = object.metadata;
      const query = { kind: kindOf(object), namespace, name };
      this.#entries.set(keyOf(query), single(query, object));
    }
    this.#confirmation = undefined;
  }

  /** Takes in a write's reply. A list is read again, unless it has the object and goes on selecting it. */
  wrote({ kind, metadata: { namespace, name } }: KubeObject, written: Written): void {
    const reply = written === "gone" ? undefined : written;
    for (const [key, entry] of this.#entries) {
      const { query, items } = entry;
      if (query.kind.kind !== kind || query.namespace !== namespace || (query.name ?? name) !== name) continue;
      const listed = items.find(({ metadata }) => metadata.name === name);
      if (written && query.name) this.#entries.set(key, single(query, reply));
      else if (reply && listed && same(listed.metadata.labels, reply.metadata.labels))
        this.#entries.set(key, { ...entry, items: items.map((each) => (each === listed ? reply : each)) });
      else this.#entries.delete(key);
    }
  }

  /** Follows what has been read of `query`, and yields after each change. Throws if it cannot. */
  async *follow(query: Query | undefined, seconds: number, signal?: AbortSignal): AsyncIterable<void> {
    const known = query && this.#entries.get(keyOf(query));
    if (!known?.version) throw new Error("it has not been read");
    const { kind, namespace, name, labels } = known.query;
    const watch = { namespace, labels, fields: name && `metadata.name=${name}`, after: known.version, seconds, signal };
    let { items } = known;
    for await (const { type, object } of this.#kube.watch(kind, watch)) {
      const before = items.find(({ metadata }) => metadata.name === object.metadata.name);
      // A fence changes a label, which a controller's status write does not.
      if (before?.metadata.uid !== object.metadata.uid || !same(before?.metadata.labels, object.metadata.labels))
        this.#confirmation?.except.add(object.metadata.uid);
      const others = items.filter((each) => each !== before);
      items = type === "DELETED" ? others : [...others, object];
      this.#entries.set(keyOf(known.query), { ...known, items, version: object.metadata.resourceVersion });
      yield;
    }
  }

  /** Drops cached reads older than a second, so that the next decision sees fresh objects. */
  expire(): void {
    this.#answers.clear();
    if (this.isFresh) this.#drop(({ cached }) => cached === true);
    else this.forget();
  }

  /** Drops everything, except what a watch has just brought up to date. */
  forget(watched?: Query): void {
    this.#entries = new Map([...this.#entries].filter(([key]) => watched && key === keyOf(watched)));
    this.#answers.clear();
    this.#since = this.now();
    this.#confirmation = undefined;
  }

  forgetKind({ kind }: Kind): void {
    this.#drop(({ query }) => query.kind.kind === kind);
  }

  async #fetch(query: Query): Promise<Entry> {
    const { kind, namespace, name, labels } = query;
    const cached = this.#listsCached;
    if (name !== undefined) return single(query, await this.#kube.get(kind, namespace, name));
    return { query, cached, ...(await this.#kube.listing(kind, { namespace, labels, cached })) };
  }

  #drop(matches: (entry: Entry) => boolean): void {
    for (const [key, entry] of this.#entries) if (matches(entry)) this.#entries.delete(key);
  }
}

function single(query: Query, object: KubeObject | undefined): Entry {
  return { query, items: object ? [object] : [], version: object?.metadata.resourceVersion };
}

function keyOf({ kind, namespace, name, labels }: Query): string {
  return [kind.kind, namespace, name, labels].join("/");
}
