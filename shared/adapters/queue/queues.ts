import type { DeadLetterQueueName, QueueName } from "../../contract/functions.ts";

export interface SendOptions {
  readonly delaySeconds?: number;
  /** Whose work this is. SQS serves the others first while one tenant floods a queue. */
  readonly tenant?: string;
  readonly attributes?: Readonly<Record<string, string>>;
}

/** All that the functions ask of a queue service. */
export interface Queues {
  send(queue: QueueName | DeadLetterQueueName, body: string, options?: SendOptions): Promise<void>;
  /** Has a received message come back after this long. */
  retryIn(queue: QueueName, receiptHandle: string, seconds: number): Promise<void>;
}
