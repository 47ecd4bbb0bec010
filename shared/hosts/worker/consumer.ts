import type { Message, SQSClient } from "@aws-sdk/client-sqs";
import { Consumer } from "sqs-consumer";
import type { Delivery } from "../../engine/delivery.ts";
import type { Log } from "../../engine/log.ts";
import { deliveryOf } from "../settle.ts";
import { VISIBILITY_SECONDS } from "./queues.ts";
import type { Workload } from "./workload.ts";

export interface Subscription {
  readonly sqs: SQSClient;
  readonly queueUrl: string;
  readonly handle: (delivery: Delivery) => Promise<"acknowledge" | "retry">;
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly workload: Workload;
  /** No more is taken from this queue while the worker works on so many messages. */
  readonly limit: number;
}

/**
 * Works on a queue until the signal, and resolves once its messages are done. A consumer polls again only when it has
 * finished, so each message has one to itself, which keeps it hidden for as long as it takes.
 */
export async function consume(subscription: Subscription): Promise<void> {
  const { signal, workload, limit } = subscription;
  const running = new Set<Promise<unknown>>();
  while (!signal.aborted) {
    await workload.below(limit);
    if (!signal.aborted)
      await new Promise<void>((taken) => {
        const work: Promise<unknown> = consumeOne(subscription, taken).finally(() => running.delete(work));
        running.add(work);
      });
  }
  await Promise.all(running);
}

async function consumeOne(
  { sqs, queueUrl, handle, log, signal, workload }: Subscription,
  taken: () => void,
): Promise<void> {
  let busy = false;
  const consumer = Consumer.create({
    sqs,
    queueUrl,
    messageSystemAttributeNames: ["All"],
    visibilityTimeout: VISIBILITY_SECONDS,
    heartbeatInterval: VISIBILITY_SECONDS / 3,
    authenticationErrorTimeout: 1000,
    async handleMessage(message: Message) {
      const { MessageId = "", ReceiptHandle = "", Body = "", Attributes = {} } = message;
      busy = true;
      const handling = workload.during(() => handle(deliveryOf(MessageId, ReceiptHandle, Body, Attributes)));
      taken();
      return (await handling) === "acknowledge" ? message : undefined;
    },
  });
  const failed = (error: Error): void => {
    if (!signal.aborted)
      log("warn", "A queue call failed", { queue: queueUrl.split("/").at(-1), reason: error.message });
  };
  const stopIfIdle = (): void => void (busy || consumer.stop({ abort: true }));
  consumer
    .on("error", failed)
    .on("processing_error", failed)
    .on("response_processed", () => consumer.stop());
  signal.addEventListener("abort", stopIfIdle);
  const stopped = new Promise((resolve) => consumer.on("stopped", () => resolve(undefined)));
  consumer.start();
  await stopped;
  signal.removeEventListener("abort", stopIfIdle);
  taken();
}
