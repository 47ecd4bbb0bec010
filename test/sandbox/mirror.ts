import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type Endpoint, httpTransport } from "../../shared/adapters/kube/transport.ts";
import { bodyOf } from "./connect.ts";
import { type KubeObject, keyOf } from "./objects.ts";

export interface MirrorOptions<T> {
  readonly endpoint: Endpoint;
  /** A collection across all namespaces. */
  readonly path: string;
  readonly signal: AbortSignal;
  /** Called after an object was added, changed or removed. */
  readonly onChange: (key: string, object: T) => void;
}

interface List<T> {
  readonly metadata: { readonly resourceVersion: string };
  readonly items: readonly T[];
}

const RECONNECT_MS = 200;

/** A live copy of a collection, by `namespace/name`. It lists again whenever its watch breaks. */
export async function mirror<T extends KubeObject>(options: MirrorOptions<T>): Promise<ReadonlyMap<string, T>> {
  const objects = new Map<string, T>();
  void follow(objects, await list(objects, options), options);
  return objects;
}

async function follow<T extends KubeObject>(objects: Map<string, T>, listed: string, options: MirrorOptions<T>) {
  let version: string | undefined = listed;
  while (!options.signal.aborted) {
    try {
      await watch(objects, version ?? (await list(objects, options)), options);
    } catch {
      // The API server is restarting, or we were told to stop.
    }
    version = undefined;
    await sleep(RECONNECT_MS, undefined, { ref: false });
  }
}

async function list<T extends KubeObject>(objects: Map<string, T>, { endpoint, path, onChange }: MirrorOptions<T>) {
  const { items, metadata } = bodyOf<List<T>>(await httpTransport(async () => endpoint)({ method: "GET", path }));
  const previous = [...objects];
  objects.clear();
  for (const item of items) objects.set(keyOf(item.metadata), item);
  for (const [key, object] of new Map([...previous, ...objects])) onChange(key, object);
  return metadata.resourceVersion;
}

async function watch<T extends KubeObject>(objects: Map<string, T>, version: string, options: MirrorOptions<T>) {
  const { endpoint, path, signal, onChange } = options;
  const url = `${endpoint.server}${path}?watch=true&resourceVersion=${version}`;
  const stream = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { agent: endpoint.agent, headers: endpoint.headers, signal }, resolve).on("error", reject);
  });
  try {
    for await (const line of createInterface({ input: stream })) {
      const { type, object } = JSON.parse(line) as { type?: string; object: T };
      if (type === undefined || type === "ERROR") return;
      const key = keyOf(object.metadata);
      if (type === "DELETED") objects.delete(key);
      else objects.set(key, object);
      onChange(key, object);
    }
  } finally {
    stream.destroy();
  }
}
