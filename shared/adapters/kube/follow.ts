import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../contract/duration.ts";
import type { Kind } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf } from "../../core/kubernetes/objects.ts";
import { digest } from "../../core/kubernetes/values.ts";
import type { KubeClient, ListQuery } from "./client.ts";
import { hasStatus } from "./errors.ts";

export interface Following<T extends KubeObject> extends Pick<ListQuery, "namespace" | "labels" | "fields"> {
  readonly kind: Kind;
  readonly signal: AbortSignal;
  /** What matters of an object. Only a change of it is reported. */
  readonly essence: (object: T) => unknown;
  readonly onChange: (object: T, type: "listed" | "changed" | "deleted") => void;
  /** After each list, with the `nameOf` of the objects that went between two watches. Those have no `onChange`. */
  readonly onListed?: (gone: readonly string[]) => void;
  /** Lists in pages, for kinds with very many objects. The API server's cache would give them all at once. */
  readonly paged?: boolean;
  readonly onError: (error: unknown) => void;
}

/** A connection that has died in silence is noticed by then. */
const WATCH_SECONDS = 120;

/** Reports what the first list finds and every change after it, until the signal. Lists again whenever a watch fails. */
export async function follow<T extends KubeObject>(kube: KubeClient, following: Following<T>): Promise<void> {
  const { kind, signal, essence, onChange, onListed, onError, paged, ...scope } = following;
  const known = new Map<string, string>();
  const see = (object: T, type: "listed" | "changed"): void => {
    const seen = digest([object.metadata.uid, essence(object)], 16);
    if (known.get(nameOf(object)) !== seen) onChange(object, type);
    known.set(nameOf(object), seen);
  };
  const list = async (type: "listed" | "changed"): Promise<string> => {
    const gone = new Set(known.keys());
    let version = "";
    for await (const page of paged ? kube.pages<T>(kind, scope) : [kube.listing<T>(kind, { ...scope, cached: true })]) {
      version = page.version ?? "";
      for (const object of page.items) {
        gone.delete(nameOf(object));
        see(object, type);
      }
    }
    for (const name of gone) known.delete(name);
    onListed?.([...gone]);
    return version;
  };
  let wait = SECOND;
  for (let type: "listed" | "changed" = "listed"; !signal.aborted; type = "changed") {
    try {
      let after = await list(type);
      const onBookmark = (version: string): void => {
        after = version;
      };
      while (!signal.aborted) {
        for await (const event of kube.watch(kind, { ...scope, after, seconds: WATCH_SECONDS, signal, onBookmark })) {
          const object = event.object as T;
          after = object.metadata.resourceVersion ?? after;
          if (event.type !== "DELETED") see(object, "changed");
          else if (known.delete(nameOf(object))) onChange(object, "deleted");
        }
        wait = SECOND;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!hasStatus(error, 410)) onError(error);
      await sleep(hasStatus(error, 404) ? MINUTE : wait, undefined, { signal }).catch(() => {});
      // An API server that is restarting answers 403 for a moment, so that too is soon tried again at first.
      wait = Math.min(2 * wait, hasStatus(error, 403) ? MINUTE : 4 * SECOND);
    }
  }
}
