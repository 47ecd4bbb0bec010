import type { Resolution } from "../../contract/release-status.ts";
import type { StepMessage } from "../../contract/step-message.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Preflight } from "../../core/model/preflight.ts";
import type { ReadCache } from "../observe/read-cache.ts";

/** An object as a function has just written it, and all that the function has seen. */
export interface Reads {
  readonly object: KubeObject;
  readonly cache: ReadCache;
  /** For a new Release: what was read to accept it. */
  readonly accepted?: { readonly resolution: Resolution; readonly preflight: Preflight };
}

/**
 * For a process that runs every function: what one has read, left for the next, which then need not read it again. That
 * is as safe as a function that keeps its own baton, and lasts as long as a cache stays fresh.
 */
export class LeftReads {
  readonly #byUid = new Map<string, Reads & Pick<StepMessage, "cluster" | "seq">>();

  leave({ cluster, uid, seq }: StepMessage, reads: Reads): void {
    for (const [each, { cache }] of this.#byUid) if (!cache.isFresh) this.drop(each);
    this.#byUid.set(uid, { ...reads, cluster, seq });
  }

  /** Only once: a duplicate of the message, or another try at it, reads for itself. */
  take({ cluster, uid, seq }: StepMessage): Reads | undefined {
    const reads = this.#byUid.get(uid);
    this.drop(uid);
    return reads?.cluster === cluster && reads.seq === seq && reads.cache.isFresh ? reads : undefined;
  }

  /** For whoever learns that something has changed since. */
  drop(uid: string): void {
    this.#byUid.delete(uid);
  }
}
