import type { DeadLetterQueueName, QueueName } from "../../contract/functions.ts";

export interface SendOptions {
  readonly delaySeconds?: number;
  readonly attributes?: Readonly<Record<string, string>>;
}

/** All that the functions ask of a queue service. */
export interface Queues {
  send(queue: QueueName | DeadLetterQueueName, body: string, options?: SendOptions): Promise<void>;
  /** Has a received message come back after this long. */
  retryIn(queue: QueueName, receiptHandle: string, seconds: number): Promise<void>;
}
