import type { StepMessage } from "../../contract/step-message.ts";
import type { Reconciled } from "../../core/model/release.ts";
import type { ReadCache } from "../observe/read-cache.ts";

/** An object as a hop has just written it, and all that the hop has seen. */
interface HandOff {
  readonly object: Reconciled;
  readonly cache: ReadCache;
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
