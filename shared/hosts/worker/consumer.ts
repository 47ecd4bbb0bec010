import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { DeleteMessageCommand, type Message, ReceiveMessageCommand, type SQSClient } from "@aws-sdk/client-sqs";
import type { Context, SQSRecord } from "aws-lambda";
import { messageOf } from "../../contract/problems.ts";
import type { Log } from "../../engine/log.ts";
import type { SqsHandler } from "../lambda/sqs-handler.ts";
import type { Workload } from "./workload.ts";

export interface Mapping {
  readonly client: SQSClient;
  readonly queueUrl: string;
  readonly handler: SqsHandler;
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly workload: Workload;
  /** No more is taken from this queue while the engine works on so many messages. */
  readonly limit: number;
}

export function invocationContext(): Context {
  return { awsRequestId: randomUUID() } as Context;
}

/** Stands in for Lambda's event source mapping. Resolves once it has been stopped and its messages are done. */
export async function poll(mapping: Mapping): Promise<void> {
  const { client, queueUrl, log, signal, workload, limit } = mapping;
  const running = new Set<Promise<void>>();
  const failed = (error: unknown): void => {
    if (!signal.aborted) log("warn", "A queue call failed", { queueUrl, reason: messageOf(error) });
  };
  const receive = new ReceiveMessageCommand({
    QueueUrl: queueUrl,
    MaxNumberOfMessages: 10,
    WaitTimeSeconds: 20,
    MessageSystemAttributeNames: ["All"],
  });
  while (!signal.aborted) {
    try {
      await workload.below(limit);
      const { Messages = [] } = await client.send(receive, { abortSignal: signal });
      // Each by itself, since a batch would be as slow as a watch in it.
      for (const message of Messages) {
        const delivery: Promise<void> = workload
          .during(() => deliver(mapping, message))
          .catch(failed)
          .finally(() => running.delete(delivery));
        running.add(delivery);
      }
    } catch (error) {
      failed(error);
      await sleep(1000, undefined, { signal }).catch(() => {});
    }
  }
  await Promise.all(running);
}

async function deliver({ client, queueUrl, handler }: Mapping, message: Message): Promise<void> {
  const { batchItemFailures } = await handler({ Records: [toRecord(message)] }, invocationContext());
  if (batchItemFailures.length > 0) return;
  await client.send(new DeleteMessageCommand({ QueueUrl: queueUrl, ReceiptHandle: message.ReceiptHandle }));
}

function toRecord({ MessageId, ReceiptHandle, Body, Attributes, MD5OfBody }: Message): SQSRecord {
  return {
    messageId: MessageId ?? "",
    receiptHandle: ReceiptHandle ?? "",
    body: Body ?? "",
    attributes: Attributes as SQSRecord["attributes"],
    messageAttributes: {},
    md5OfBody: MD5OfBody ?? "",
    eventSource: "aws:sqs",
    eventSourceARN: "",
    awsRegion: "",
  };
}
