import type { Holder } from "../../contract/functions.ts";
import { parseStepMessage, type StepMessage } from "../../contract/step-message.ts";
import type { Dispatch } from "./dispatcher.ts";
import { deliverLocally } from "./local-message.ts";

interface Held extends StepMessage {
  readonly holder: Holder;
  readonly body: string;
  readonly dueAt: number;
  state: "delayed" | "queued" | "running" | "backing off";
  cancel(): void;
}

/**
 * The step queues, in memory. A baton needs no durable queue, as its object's status says all that it does. Each
 * object has at most one here, so that neither stale nor repeated batons pile up.
 */
export class LocalBatons {
  readonly #dispatch: Dispatch;
  readonly #byUid = new Map<string, Held>();
  #closed = false;

  constructor(dispatch: Dispatch) {
    this.#dispatch = dispatch;
  }

  send(holder: Holder, body: string, delay: number): void {
    const message = parseStepMessage(body);
    const dueAt = Date.now() + delay;
    const earlier = this.#byUid.get(keyOf(message));
    if (this.#closed || (earlier && makesNeedless(earlier, message.seq, dueAt))) return;
    earlier?.cancel();
    const timer = setTimeout(() => this.#deliver(held), delay);
    const held: Held = { ...message, holder, body, dueAt, state: "delayed", cancel: () => clearTimeout(timer) };
    this.#byUid.set(keyOf(message), held);
    if (delay === 0) this.#deliver(held);
  }

  /** Whether this process has the baton. A hop that is running may have raised `seq` itself. */
  holds(message: Pick<StepMessage, "cluster" | "uid" | "seq">): boolean {
    const held = this.#byUid.get(keyOf(message));
    return held !== undefined && (held.state === "running" || held.seq >= message.seq);
  }

  /** Ends the wait of a baton that is here. Gives false if its hop is running, and may have observed too early. */
  hasten(object: Pick<StepMessage, "cluster" | "uid">): boolean {
    const held = this.#byUid.get(keyOf(object));
    if (held?.state === "delayed") this.#deliver(held);
    return held?.state !== "running";
  }

  /** How many of the cluster's Releases are in a pause. */
  pausing(cluster: string): number {
    let count = 0;
    for (const held of this.#byUid.values()) if (held.holder === "evaluate-pause" && held.cluster === cluster) count++;
    return count;
  }

  close(): void {
    this.#closed = true;
    for (const held of this.#byUid.values()) held.cancel();
    this.#byUid.clear();
  }

  async #deliver(held: Held): Promise<void> {
    const dropped = new AbortController();
    held.cancel();
    held.cancel = () => dropped.abort();
    held.state = "queued";
    const onState = (state: Held["state"]): void => {
      held.state = state;
    };
    await deliverLocally(this.#dispatch, { queue: held.holder, body: held.body, signal: dropped.signal, onState });
    if (this.#byUid.get(keyOf(held)) === held) this.#byUid.delete(keyOf(held));
  }
}

function keyOf({ cluster, uid }: Pick<StepMessage, "cluster" | "uid">): string {
  return `${cluster}/${uid}`;
}

/** A hop that has begun may have observed before whatever the new message is sent for. */
function makesNeedless({ state, ...earlier }: Held, seq: number, dueAt: number): boolean {
  if (earlier.seq !== seq) return earlier.seq > seq;
  return state === "queued" || (state === "delayed" && earlier.dueAt <= dueAt);
}
