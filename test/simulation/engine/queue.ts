import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { type DeadLetterQueueName, MAX_RECEIVES, type QueueName } from "../../../shared/contract/functions.ts";
import type { Stage } from "./stage.ts";

const VISIBILITY = 3 * MINUTE;

/** Whoever replays a message that keeps failing gives up before the run is over. */
const MOST_REPLAYS = 2;

export interface Message {
  readonly id: string;
  readonly queue: QueueName;
  readonly body: string;
  readonly sentAt: number;
  receives: number;
  /** Raised to call off a delivery that is scheduled. */
  timer: number;
}

/** Standard SQS queues: at least once, in any order, and under faults not even that. */
export class ModelQueues {
  readonly #stage: Stage;
  readonly #deliver: (message: Message) => void;
  readonly #messages = new Map<string, Message>();
  readonly #replays = new Map<string, number>();
  #serial = 0;

  constructor(stage: Stage, deliver: (message: Message) => void) {
    this.#stage = stage;
    this.#deliver = deliver;
  }

  get size(): number {
    return this.#messages.size;
  }

  send(queue: QueueName | DeadLetterQueueName, body: string, delay = 0): void {
    const { faults, random } = this.#stage;
    if (queue.endsWith("-dlq")) this.#deadLetter(queue.slice(0, -"-dlq".length) as QueueName, body);
    else if (faults.strikes("message dead-lettered", queue)) this.#deadLetter(queue as QueueName, body);
    else if (!faults.strikes("message lost", queue)) {
      const late = faults.strikes("message delayed", queue) ? random.spread(100, 5 * MINUTE) : 0;
      this.#enqueue(queue as QueueName, body, delay + late);
      if (!faults.strikes("message duplicated", queue)) return;
      this.#enqueue(queue as QueueName, body, delay + random.spread(1, 2 * MINUTE));
    }
  }

  retryIn(id: string, delay: number): void {
    const message = this.#messages.get(id);
    if (message) this.#schedule(message, delay);
  }

  acknowledge({ id }: Message): void {
    this.#messages.delete(id);
  }

  #enqueue(queue: QueueName, body: string, delay: number): void {
    const message = { id: `m${++this.#serial}`, queue, body, sentAt: this.#stage.time.now, receives: 0, timer: 0 };
    this.#messages.set(message.id, message);
    this.#schedule(message, delay + this.#stage.random.between(5, 40));
  }

  #schedule(message: Message, delay: number): void {
    const timer = ++message.timer;
    this.#stage.time.after(delay, () => {
      if (message.timer === timer && this.#messages.has(message.id)) this.#receive(message);
    });
  }

  #receive(message: Message): void {
    if (++message.receives > MAX_RECEIVES) {
      this.acknowledge(message);
      this.#deadLetter(message.queue, message.body);
      return;
    }
    this.#schedule(message, VISIBILITY);
    this.#deliver(message);
  }

  /** Someone replays some of the dead letters, sooner or later. */
  #deadLetter(queue: QueueName, body: string): void {
    const { random } = this.#stage;
    this.#stage.count("outcomes/dead letters");
    const replays = this.#replays.get(body) ?? 0;
    if (!random.chance(0.3) || replays >= MOST_REPLAYS) return;
    this.#replays.set(body, replays + 1);
    this.#stage.count("faults/dead letter replayed");
    this.#enqueue(queue, body, random.spread(SECOND, 10 * MINUTE));
  }
}
