import type { KubeClient, Listing } from "../../adapters/kube/client.ts";
import { SECOND } from "../../contract/duration.ts";
import type { Kind } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Instant } from "../../core/kubernetes/time.ts";

/** One object by its name, or several by their labels. */
export interface Query {
  readonly kind: Kind;
  readonly namespace?: string;
  readonly name?: string;
  readonly labels?: string;
}

interface Entry extends Listing<KubeObject> {
  readonly source: Query;
  readonly cached?: boolean;
}

/** How long what one turn has seen is good for the next. */
export const FRESH = SECOND;

/** What a function has seen of the cluster while it holds a baton, its own writes included. It reads nothing twice. */
export class ReadCache {
  readonly #kube: KubeClient;
  readonly #now: () => Instant;
  #entries = new Map<string, Entry>();
  readonly #answers = new Map<string, Promise<string | undefined>>();
  #since: Instant;
  #glancing = false;
  #confirmed = false;

  constructor(kube: KubeClient, now: () => Instant) {
    this.#kube = kube;
    this.#now = now;
    this.#since = now();
  }

  /** Whether all of it was seen before the baton was last known to be current, and so before any later fence. */
  get isConfirmed(): boolean {
    return this.#confirmed;
  }

  confirm(): void {
    this.#confirmed = true;
  }

  async read<T extends KubeObject>(source: Query | undefined): Promise<T[]> {
    if (!source) return [];
    const key = keyOf(source);
    // A reply that comes after `forget` goes with what was forgotten.
    const entries = this.#entries;
    if (!entries.has(key)) {
      entries.set(key, await this.#fetch(source));
      this.#confirmed = false;
    }
    return entries.get(key)?.items as T[];
  }

  /** Asks about one version of an object once a turn, since the answer may be an outside service's. */
  verified({ metadata }: KubeObject, ask: () => Promise<string | undefined>): Promise<string | undefined> {
    const key = `${metadata.uid}/${metadata.resourceVersion}`;
    const answer = this.#answers.get(key) ?? ask();
    this.#answers.set(key, answer);
    return answer;
  }

  /** While `look` runs, lists come from the API server's cache. They are kept only if its result is `harmless`. */
  async glance<T>(look: () => Promise<T>, harmless: (result: T) => boolean): Promise<T> {
    this.#glancing = true;
    const result = await look().finally(() => {
      this.#glancing = false;
    });
    if (harmless(result)) return result;
    this.#drop(({ cached }) => cached === true);
    return look();
  }

  /** Takes in a write's reply. After a deletion there is none, and the object is read again. */
  wrote({ kind, metadata: { namespace, name } }: KubeObject, reply: KubeObject | undefined): void {
    for (const [key, { source }] of this.#entries) {
      if (source.kind.kind !== kind || source.namespace !== namespace || (source.name ?? name) !== name) continue;
      if (reply && source.name) this.#entries.set(key, single(source, reply));
      else this.#entries.delete(key);
    }
  }

  /** Follows what has been read of `source`, and yields after each change. Throws if it cannot. */
  async *follow(source: Query | undefined, seconds: number, signal?: AbortSignal): AsyncIterable<void> {
    const known = source && this.#entries.get(keyOf(source));
    if (!known?.version) throw new Error("it has not been read");
    const { kind, namespace, name, labels } = known.source;
    const query = { namespace, labels, fields: name && `metadata.name=${name}`, after: known.version, seconds, signal };
    let { items } = known;
    for await (const { type, object } of this.#kube.watch(kind, query)) {
      const others = items.filter(({ metadata }) => metadata.name !== object.metadata.name);
      items = type === "DELETED" ? others : [...others, object];
      this.#entries.set(keyOf(known.source), { ...known, items, version: object.metadata.resourceVersion });
      this.#confirmed = false;
      yield;
    }
  }

  /** Makes it fit for another turn. */
  refresh(): void {
    this.#answers.clear();
    if (this.#now() - this.#since > FRESH) this.forget();
    else this.#drop(({ cached }) => cached === true);
  }

  forget(): void {
    this.#entries = new Map();
    this.#answers.clear();
    this.#since = this.#now();
    this.#confirmed = false;
  }

  forgetKind({ kind }: Kind): void {
    this.#drop(({ source }) => source.kind.kind === kind);
  }

  async #fetch(source: Query): Promise<Entry> {
    const { kind, namespace, name, labels } = source;
    const cached = this.#glancing;
    if (name !== undefined) return single(source, await this.#kube.get(kind, namespace, name));
    return { source, cached, ...(await this.#kube.listing(kind, { namespace, labels, cached })) };
  }

  #drop(doomed: (entry: Entry) => boolean): void {
    for (const [key, entry] of this.#entries) if (doomed(entry)) this.#entries.delete(key);
  }
}

function single(source: Query, object: KubeObject | undefined): Entry {
  return { source, items: object ? [object] : [], version: object?.metadata.resourceVersion };
}

function keyOf({ kind, namespace, name, labels }: Query): string {
  return [kind.kind, namespace, name, labels].join("/");
}
