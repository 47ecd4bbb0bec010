// biome-ignore-all lint/suspicious/noExplicitAny: benchmarks reach into objects of every kind
import { EventEmitter } from "node:events";
import type { Endpoint } from "../../../shared/adapters/kube/transport.ts";
import { MINUTE } from "../../../shared/contract/duration.ts";
import type { Kind } from "../../../shared/core/kubernetes/kinds.ts";
import { mirror } from "../../sandbox/mirror.ts";

export interface Sighting {
  /** When the watch brought it, by `performance.now()`. */
  readonly at: number;
  readonly object: any;
}

export interface Watch {
  all(namespace: string): any[];
  /** The first object of the namespace that `holds` is true of. To time a change, ask before it can happen. */
  first(namespace: string, holds: (object: any) => unknown, patience?: number): Promise<Sighting>;
}

/** Sees one kind of object from outside the engine, until `signal` aborts. */
export async function watch(endpoint: Endpoint, kind: Kind, signal: AbortSignal): Promise<Watch> {
  const changes = new EventEmitter().setMaxListeners(0);
  const objects = await mirror({
    endpoint,
    path: `/${kind.apiVersion.includes("/") ? "apis" : "api"}/${kind.apiVersion}/${kind.plural}`,
    signal,
    onChange: (_, object) => changes.emit(`${object.metadata.namespace}/`, object),
  });
  const all = (namespace: string) => [...objects.values()].filter(({ metadata }) => metadata.namespace === namespace);
  return {
    all,
    first: (namespace, holds, patience = 3 * MINUTE) =>
      new Promise((resolve, reject) => {
        const giveUp = () => signal.aborted || reject(new Error(`no ${kind.kind} in ${namespace} came to: ${holds}`));
        const timer = setTimeout(giveUp, patience).unref();
        const look = (object: unknown): boolean => {
          if (!holds(object)) return false;
          clearTimeout(timer);
          changes.off(`${namespace}/`, look);
          resolve({ at: performance.now(), object });
          return true;
        };
        if (!all(namespace).some(look)) changes.on(`${namespace}/`, look);
      }),
  };
}
