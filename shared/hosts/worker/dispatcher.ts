import type { QueueName } from "../../contract/functions.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Delivery, MessageHandler } from "../../engine/delivery.ts";
import { HANDLERS } from "../../engine/handlers.ts";
import type { QueuedPorts } from "../../engine/ports.ts";
import { settle } from "../settle.ts";
import { FairGates } from "./fair-gate.ts";
import { placementOf } from "./placement.ts";

/** The side of whoever keeps a message until it is done: an SQS consumer, or this process's memory. */
export interface Custody {
  /** A message that has not begun by then is left as it is. */
  readonly signal: AbortSignal;
  readonly onBegin?: () => void;
  retryIn(seconds: number): Promise<void>;
}

export type Dispatch = (queue: QueueName, delivery: Delivery, custody: Custody) => Promise<Outcome>;
export type Outcome = "acknowledge" | "retry" | "not begun";

/** One try at one message, for metrics. Times are in milliseconds. */
export interface Attempt {
  readonly queue: QueueName;
  readonly failed: boolean;
  readonly waited: number;
  readonly took: number;
}

/** More would only queue in the API server, where an abort cannot go first. */
const AT_ONCE_IN_A_LANE = 8;
const RESERVED_FOR_STOPS = 8;

/** Runs every message that a worker has been handed, in an order in which no tenant holds up another. */
export class Dispatcher {
  readonly #lanes = new FairGates(AT_ONCE_IN_A_LANE, RESERVED_FOR_STOPS);
  readonly #subjects = new FairGates(1, 1);
  readonly #running = new Set<Promise<unknown>>();
  readonly #onAttempt: ((attempt: Attempt) => void) | undefined;

  constructor(onAttempt?: (attempt: Attempt) => void) {
    this.#onAttempt = onAttempt;
  }

  /** The messages that are due, and wait for their turn. */
  get backlog(): number {
    return this.#lanes.waiting + this.#subjects.waiting;
  }

  /** Never rejects. */
  dispatch(ports: QueuedPorts, queue: QueueName, delivery: Delivery, custody: Custody): Promise<Outcome> {
    return this.track(this.#run(ports, queue, delivery, custody));
  }

  /** Makes `drained` wait for this too. It must not reject. */
  track<T>(work: Promise<T>): Promise<T> {
    this.#running.add(work);
    return work.finally(() => this.#running.delete(work));
  }

  async drained(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  async #run(base: QueuedPorts, queue: QueueName, delivery: Delivery, custody: Custody): Promise<Outcome> {
    const { lane, subject, ticket } = placementOf(base.clusters, queue, delivery.body);
    const arrived = base.now();
    const leaveSubject = subject ? await this.#subjects.enter(subject, { ...ticket, flow: "" }) : undefined;
    let leaveLane = await this.#lanes.enter(lane, ticket);
    const ports: QueuedPorts = {
      ...base,
      queues: { send: base.queues.send, retryIn: (_queue, _receipt, seconds) => custody.retryIn(seconds) },
      whileWatching: async (watch) => {
        leaveLane();
        const seen = await watch();
        leaveLane = await this.#lanes.enter(lane, ticket);
        return seen;
      },
    };
    try {
      if (custody.signal.aborted) return "not begun";
      custody.onBegin?.();
      return await settle(ports, queue, this.#timed(queue, arrived), delivery);
    } catch (error) {
      base.log("warn", "A queue call failed", { queue, reason: messageOf(error) });
      return "retry";
    } finally {
      leaveLane();
      leaveSubject?.();
    }
  }

  #timed(queue: QueueName, arrived: number): MessageHandler {
    return async (ports, delivery) => {
      const began = ports.now();
      let failed = true;
      try {
        await HANDLERS[queue](ports, delivery);
        failed = false;
      } finally {
        this.#onAttempt?.({ queue, failed, waited: began - arrived, took: ports.now() - began });
      }
    };
  }
}
