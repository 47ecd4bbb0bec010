import { setTimeout as sleep } from "node:timers/promises";
import {
  ChangeMessageVisibilityBatchCommand,
  ChangeMessageVisibilityCommand,
  DeleteMessageCommand,
  type Message,
  ReceiveMessageCommand,
  type SQSClient,
} from "@aws-sdk/client-sqs";
import { SECOND } from "../../contract/duration.ts";
import type { QueueName } from "../../contract/functions.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Log } from "../../engine/log.ts";
import { deliveryOf } from "../settle.ts";
import type { Dispatch } from "./dispatcher.ts";
import { VISIBILITY_SECONDS } from "./queues.ts";

export interface Subscription {
  readonly sqs: SQSClient;
  readonly queueUrl: string;
  readonly queue: QueueName;
  readonly dispatch: Dispatch;
  readonly log: Log;
  readonly signal: AbortSignal;
}

const BATCH = 10;
const LONG_POLL_SECONDS = 20;
const MAX_HELD = 5000;
const MAX_HELD_CHARACTERS = 32 * 1024 * 1024;

/** Each call takes ten messages and a round trip, and an ABORT may be behind hundreds. */
const REQUEST_RECEIVERS = 4;

/**
 * Works on a queue until the signal, and resolves once its messages are done or given back. It takes all that the
 * queue has, and keeps that hidden, since only here can an ABORT be told from the flood in front of it.
 */
export async function consume({ sqs, queueUrl: QueueUrl, queue, dispatch, log, signal }: Subscription): Promise<void> {
  const hidden = new Set<Message>();
  const working = new Set<Promise<unknown>>();
  let characters = 0;
  const failed = (error: unknown): void => {
    if (!signal.aborted) log("warn", "A queue call failed", { queue, reason: messageOf(error) });
  };

  async function hideAll(VisibilityTimeout: number): Promise<void> {
    const all = [...hidden];
    for (let start = 0; start < all.length; start += BATCH) {
      const Entries = all
        .slice(start, start + BATCH)
        .filter((message) => hidden.has(message))
        .map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle, VisibilityTimeout }));
      if (Entries.length > 0) await sqs.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries }));
    }
  }

  async function work(message: Message): Promise<void> {
    const { MessageId = "", ReceiptHandle = "", Body = "", Attributes = {} } = message;
    const retryIn = async (VisibilityTimeout: number): Promise<void> => {
      hidden.delete(message);
      await sqs.send(new ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle, VisibilityTimeout }));
    };
    hidden.add(message);
    characters += Body.length;
    const outcome = await dispatch(queue, deliveryOf(MessageId, ReceiptHandle, Body, Attributes), { signal, retryIn });
    characters -= Body.length;
    if (outcome !== "not begun") hidden.delete(message);
    if (outcome === "acknowledge") await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle })).catch(failed);
  }

  async function receive(): Promise<void> {
    if (working.size >= MAX_HELD || characters >= MAX_HELD_CHARACTERS) return sleep(100);
    const command = new ReceiveMessageCommand({
      QueueUrl,
      MaxNumberOfMessages: BATCH,
      WaitTimeSeconds: LONG_POLL_SECONDS,
      VisibilityTimeout: VISIBILITY_SECONDS,
      MessageSystemAttributeNames: ["All"],
    });
    for (const message of (await sqs.send(command, { abortSignal: signal })).Messages ?? []) {
      const done: Promise<unknown> = work(message).finally(() => working.delete(done));
      working.add(done);
    }
  }

  async function keepReceiving(): Promise<void> {
    while (!signal.aborted) {
      await receive().catch((error) => {
        failed(error);
        return sleep(SECOND, undefined, { signal }).catch(() => {});
      });
    }
  }

  const heartbeat = setInterval(() => hideAll(VISIBILITY_SECONDS).catch(failed), (VISIBILITY_SECONDS * SECOND) / 3);
  await Promise.all(Array.from({ length: queue === "requests" ? REQUEST_RECEIVERS : 1 }, keepReceiving));
  await Promise.all(working);
  clearInterval(heartbeat);
  await hideAll(0).catch(failed);
}
