import type { StepMessage } from "../../contract/step-message.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { ReadCache } from "../observe/read-cache.ts";
import type { CheckedProposal } from "../observe/resolution.ts";

/** An object as a function has just written it, and all that the function has seen. */
export interface HandOff {
  readonly object: KubeObject;
  readonly cache: ReadCache;
  /** For a new Release: what was read to accept it. */
  readonly accepted?: Pick<CheckedProposal, "resolution" | "preflight">;
}

/**
 * For a process that runs every function: what one leaves for the next, which then need not read it again. That is as
 * safe as a function that keeps its own baton, and lasts as long as a cache stays fresh.
 */
export class HandOffs {
  readonly #byBaton = new Map<string, HandOff>();

  leave(message: StepMessage, handOff: HandOff): void {
    for (const [key, { cache }] of this.#byBaton) if (!cache.isFresh) this.#byBaton.delete(key);
    this.#byBaton.set(keyOf(message), handOff);
  }

  /** Only once: a duplicate of the message, or another try at it, reads for itself. */
  take(message: StepMessage): HandOff | undefined {
    const handOff = this.#byBaton.get(keyOf(message));
    this.#byBaton.delete(keyOf(message));
    return handOff?.cache.isFresh ? handOff : undefined;
  }
}

function keyOf({ cluster, uid, seq }: StepMessage): string {
  return `${cluster}/${uid}/${seq}`;
}
