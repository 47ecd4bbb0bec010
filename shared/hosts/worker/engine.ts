import { setMaxListeners } from "node:events";
import type { SQSClient } from "@aws-sdk/client-sqs";
import { orAfter } from "../../adapters/clusters/or-after.ts";
import type { Queues } from "../../adapters/queue/queues.ts";
import { SECOND } from "../../contract/duration.ts";
import { HOLDERS, type Holder, type QueueName } from "../../contract/functions.ts";
import { LeftReads } from "../../engine/hop/left-reads.ts";
import type { Ports, QueuedPorts } from "../../engine/ports.ts";
import { consume } from "./consumer.ts";
import { outboxCourier } from "./courier.ts";
import { type Attempt, type Dispatch, Dispatcher } from "./dispatcher.ts";
import { LocalBatons } from "./local-batons.ts";
import { deliverLocally } from "./local-message.ts";

export interface EngineOptions {
  /** Which messages go to a queue service, and how. The others stay in memory, and their dead letters in the log. */
  readonly remote?: {
    readonly takes: (queue: Parameters<Queues["send"]>[0]) => boolean;
    readonly send: Queues["send"];
  };
  /** How far apart the polls of a pause may get when there are very many. */
  readonly longestPoll?: number;
  readonly onAttempt?: (attempt: Attempt) => void;
}

/** Every function, in this process. By itself it takes up nothing: it works on what is sent to it. */
export interface Engine {
  readonly ports: QueuedPorts & { readonly stopping: AbortSignal };
  readonly batons: LocalBatons;
  /** The messages that are due, and wait for their turn. */
  backlog(): number;
  consume(sqs: SQSClient, queueUrl: string, queue: QueueName): void;
  /** For a loop that ends with `ports.stopping`, and never rejects. */
  keep(loop: Promise<unknown>): void;
  /** Takes no more work, and waits for what has begun: at most `patience`, as any hop may be cut short. */
  stop(patience?: number): Promise<void>;
}

/** All of a cluster's paused Releases together are polled about this often. */
const POLLS_A_SECOND = 5;

export function startEngine(base: Ports, options: EngineOptions = {}): Engine {
  const { remote, longestPoll = 30 * SECOND, onAttempt } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const dispatcher = new Dispatcher(onAttempt);
  const dispatch: Dispatch = (...message) => dispatcher.dispatch(ports, ...message);
  const batons = new LocalBatons(dispatch);
  const notify = (body: string): Promise<boolean> => deliverLocally(dispatch, { queue: "notify", body, signal });
  const keep = (loop: Promise<unknown>): void => void dispatcher.track(loop);
  const send: Queues["send"] = async (queue, body, sending = {}) => {
    if (remote?.takes(queue)) return remote.send(queue, body, sending);
    if (queue === "notify") keep(notify(body));
    else if (isHolder(queue)) batons.send(queue, body, (sending.delaySeconds ?? 0) * SECOND);
  };
  const ports: Engine["ports"] = {
    ...base,
    // The dispatcher gives each delivery the `retryIn` of whoever keeps its message.
    queues: { send, retryIn: () => Promise.reject(new Error("no message has been received")) },
    stopping: signal,
    leftReads: new LeftReads(),
    courier: remote?.takes("notify") ? undefined : outboxCourier(base, notify, keep),
    pausePoll: (cluster) => Math.min(longestPoll, (batons.pausing(cluster) / POLLS_A_SECOND) * SECOND),
  };
  return {
    ports,
    batons,
    backlog: () => dispatcher.backlog,
    consume: (sqs, queueUrl, queue) => keep(consume({ sqs, queueUrl, queue, dispatch, log: ports.log, signal })),
    keep,
    stop(patience) {
      stopping.abort();
      batons.close();
      return patience === undefined ? dispatcher.drained() : orAfter(patience, dispatcher.drained(), undefined);
    },
  };
}

export function isHolder(queue: string): queue is Holder {
  return (HOLDERS as readonly string[]).includes(queue);
}
