import { KINDS, type Kind, kindOf } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import { FIELD_MANAGER } from "../../core/ownership/marks.ts";
import { hasStatus, ifStatus, KubeError } from "./errors.ts";
import type { KubeRequest, KubeResponse, Transport } from "./transport.ts";

export interface ListQuery {
  /** All namespaces without it. */
  readonly namespace?: string;
  readonly labels?: string;
  readonly fields?: string;
  /** Stop after this many. */
  readonly most?: number;
  /** From the API server's cache: far cheaper among many objects, and possibly out of date. */
  readonly cached?: boolean;
}

export interface Listing<T> {
  readonly items: T[];
  /** What a watch can go on from. */
  readonly version?: string;
}

export interface WatchQuery extends Pick<ListQuery, "namespace" | "labels" | "fields"> {
  readonly after: string;
  readonly seconds: number;
  /** Hears of versions that a later watch can go on from, though nothing that is watched has changed. */
  readonly onBookmark?: (version: string) => void;
  readonly signal?: AbortSignal;
}

export interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly object: KubeObject;
}

export interface WriteOptions {
  readonly subresource?: "status";
  readonly dryRun?: boolean;
  /** Has a create refused for a field that the API server does not know. */
  readonly strict?: boolean;
}

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
} as const;

const PAGE_SIZE = 500;

/** How long after its time a watch is given up for dead. */
const WATCH_GRACE_SECONDS = 2;

export class KubeClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async get<T extends KubeObject>(kind: Kind, namespace: string | undefined, name: string): Promise<T | undefined> {
    return this.#call<T>({ method: "GET", path: pathOf(kind, namespace, name) }).catch(ifStatus(404, undefined));
  }

  /** What lies under an object, such as a pod's log or a Service's proxy. Any status is returned as it is. */
  subresource(
    kind: Kind,
    namespace: string | undefined,
    name: string,
    path: string,
    query: KubeRequest["query"],
  ): Promise<KubeResponse> {
    return this.#transport({ method: "GET", path: `${pathOf(kind, namespace, name)}/${path}`, query });
  }

  async list<T extends KubeObject>(kind: Kind, query: ListQuery): Promise<T[]> {
    return (await this.listing<T>(kind, query)).items;
  }

  listing<T extends KubeObject>(kind: Kind, query: ListQuery): Promise<Listing<T>> {
    return this.#allPages<T>(kind, query).catch((error) => {
      // An API server fills a kind's cache on first use, and until then refuses to list from it.
      const cold = query.cached && hasStatus(error, 429) && /initializing/.test(error.message);
      return cold ? this.#allPages<T>(kind, { ...query, cached: false }) : Promise.reject(error);
    });
  }

  /** Every change since the version `after`, as it happens, until the time is up. */
  async *watch(kind: Kind, { after, seconds, signal, onBookmark, ...scope }: WatchQuery): AsyncIterable<WatchEvent> {
    const events = await this.#call<AsyncIterable<WatchEvent | Bookmark | { type: "ERROR"; object: { code: number } }>>(
      {
        method: "GET",
        path: pathOf(kind, scope.namespace),
        query: {
          watch: "true",
          resourceVersion: after,
          timeoutSeconds: String(seconds),
          ...selectors(scope),
          ...(onBookmark && { allowWatchBookmarks: "true" }),
        },
        stream: { milliseconds: (seconds + WATCH_GRACE_SECONDS) * 1000, signal },
      },
    );
    for await (const event of events) {
      if (event.type === "ERROR") throw new KubeError({ status: event.object.code, body: event.object });
      if (event.type === "BOOKMARK") onBookmark?.(event.object.metadata.resourceVersion);
      else yield event;
    }
  }

  create<T extends KubeObject>(object: T, options: WriteOptions = {}): Promise<T> {
    const path = pathOf(kindOf(object), object.metadata.namespace);
    // A CRD that is older than this engine would otherwise drop a setting that it does not know, without a word.
    const strict = (options.strict || object.apiVersion === KINDS.Release.apiVersion) && { fieldValidation: "Strict" };
    return this.#call({ method: "POST", path, query: { ...writeQuery(options), ...strict }, body: object });
  }

  /** Conditional on the resourceVersion that the object carries. */
  update<T extends KubeObject>(object: T, options: WriteOptions = {}): Promise<T> {
    return this.#call({ method: "PUT", path: objectPath(object, options), query: writeQuery(options), body: object });
  }

  patch<T extends KubeObject>(
    object: T,
    type: keyof typeof PATCH_TYPES,
    body: unknown,
    options: WriteOptions = {},
  ): Promise<T> {
    const query = {
      ...writeQuery(options),
      ...(type === "strategic" && { fieldValidation: "Strict" }),
      ...(type === "apply" && { force: "true" }),
    };
    const path = objectPath(object, options);
    return this.#call({ method: "PATCH", path, query, body, contentType: PATCH_TYPES[type] });
  }

  /** Conditional on the uid and resourceVersion that the object carries. One that is gone counts as deleted. */
  async delete(object: KubeObject): Promise<void> {
    const { uid, resourceVersion } = object.metadata;
    const body = { propagationPolicy: "Background", preconditions: { uid, resourceVersion } };
    await this.#call({ method: "DELETE", path: objectPath(object, {}), body }).catch(ifStatus(404, undefined));
  }

  /**
   * Conditional on the pod's uid alone, as an eviction that conflicts still takes up its budget for two minutes. A pod that
   * is gone counts as evicted.
   */
  async evict(pod: KubeObject): Promise<void> {
    const { name, namespace, uid } = pod.metadata;
    const deleteOptions = { preconditions: { uid } };
    const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace }, deleteOptions };
    await this.#call({ method: "POST", path: `${objectPath(pod, {})}/eviction`, body }).catch(ifStatus(404, undefined));
  }

  /** A list a page at a time, so that a long one need not be in memory at once. */
  async *pages<T extends KubeObject>(kind: Kind, { most, cached, ...scope }: ListQuery): AsyncIterable<Listing<T>> {
    let token: string | undefined;
    do {
      const query = {
        limit: String(most ?? PAGE_SIZE),
        ...selectors(scope),
        ...(token ? { continue: token } : cached && { resourceVersion: "0" }),
      };
      const page = await this.#call<Page<T>>({ method: "GET", path: pathOf(kind, scope.namespace), query });
      token = page.metadata?.continue;
      // The items of a built-in kind come without their own apiVersion and kind.
      const items = page.items.map((item) =>
        item.kind ? item : { ...item, apiVersion: kind.apiVersion, kind: kind.kind },
      );
      yield { items, version: page.metadata?.resourceVersion };
    } while (token && most === undefined);
  }

  async #allPages<T extends KubeObject>(kind: Kind, query: ListQuery): Promise<Listing<T>> {
    const pages: Listing<T>[] = [];
    for await (const page of this.pages<T>(kind, query)) pages.push(page);
    return { items: pages.flatMap(({ items }) => items), version: pages.at(-1)?.version };
  }

  async #call<T>(request: KubeRequest): Promise<T> {
    const response = await this.#transport(request);
    if (response.status >= 200 && response.status < 300) return response.body as T;
    throw new KubeError(response);
  }
}

interface Bookmark {
  readonly type: "BOOKMARK";
  readonly object: { readonly metadata: { readonly resourceVersion: string } };
}

interface Page<T> {
  readonly items: readonly T[];
  readonly metadata?: { readonly continue?: string; readonly resourceVersion?: string };
}

function selectors({ labels, fields }: Pick<ListQuery, "labels" | "fields">): Record<string, string> {
  return { ...(labels && { labelSelector: labels }), ...(fields && { fieldSelector: fields }) };
}

function pathOf({ apiVersion, plural }: Kind, namespace: string | undefined, name?: string): string {
  const group = apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${group}${scope}/${plural}${name === undefined ? "" : `/${encodeURIComponent(name)}`}`;
}

function objectPath(object: KubeObject, { subresource }: WriteOptions): string {
  const path = pathOf(kindOf(object), object.metadata.namespace, object.metadata.name);
  return subresource ? `${path}/${subresource}` : path;
}

function writeQuery({ dryRun }: WriteOptions): Record<string, string> {
  return dryRun ? { fieldManager: FIELD_MANAGER, dryRun: "All" } : { fieldManager: FIELD_MANAGER };
}
