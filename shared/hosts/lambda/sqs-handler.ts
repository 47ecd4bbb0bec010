import middy from "@middy/core";
import sqsPartialBatchFailure from "@middy/sqs-partial-batch-failure";
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from "aws-lambda";
import { KubeError } from "../../adapters/kube/errors.ts";
import { deadLetterQueue, MAX_RECEIVES, type QueueName } from "../../contract/functions.ts";
import { BadInput, clip, messageOf } from "../../contract/problems.ts";
import { withFields } from "../../engine/log.ts";
import type { QueuedPorts } from "../../engine/ports.ts";
import { MissingRight } from "../../engine/requests/receipt.ts";

export type SqsHandler = (event: SQSEvent, context: Context) => Promise<SQSBatchResponse>;
export type RecordHandler = (ports: QueuedPorts, record: SQSRecord) => Promise<void>;

const LONGEST_BACKOFF_SECONDS = 60;
const TRIES_WITHOUT_RIGHT = 3;

/** The middy stack of every queue's function. A record has failed unless it is known to have succeeded. */
export function sqsHandler(ports: QueuedPorts, queue: QueueName, handle: RecordHandler): SqsHandler {
  const handler = async ({ Records }: SQSEvent, { awsRequestId }: Context): Promise<unknown> =>
    Promise.allSettled(
      Records.map((record) => {
        const log = withFields(ports.log, { queue, awsRequestId, messageId: record.messageId });
        const scoped = { ...ports, log };
        return handle(scoped, record).catch((error) => fail(scoped, queue, record, error));
      }),
    );
  // `fail` has logged already.
  return middy(handler).use(sqsPartialBatchFailure({ logger: () => {} })) as SqsHandler;
}

export function receiveCount(record: SQSRecord): number {
  return Number(record.attributes.ApproximateReceiveCount);
}

export function isLastTry(record: SQSRecord, error: unknown): boolean {
  const tries = error instanceof MissingRight ? TRIES_WITHOUT_RIGHT : error instanceof BadInput ? 1 : MAX_RECEIVES;
  return receiveCount(record) >= tries;
}

/** Baton dead-letters a message itself where it can, because SQS would not say why. */
async function fail({ queues, log }: QueuedPorts, queue: QueueName, record: SQSRecord, error: unknown): Promise<void> {
  const reason = clip(messageOf(error), 2000);
  const receives = receiveCount(record);
  if (isLastTry(record, error)) {
    log("error", "Dead letter", { reason });
    const { SentTimestamp: sentAt, SenderId: sender } = record.attributes;
    const attributes = { reason, messageId: record.messageId, sentAt, sender };
    return queues.send(deadLetterQueue(queue), record.body, { attributes });
  }
  const asked = error instanceof KubeError ? (error.retryAfterSeconds ?? 0) : 0;
  const seconds = Math.min(LONGEST_BACKOFF_SECONDS, Math.max(asked, 2 ** (receives - 1)));
  log("warn", "Will retry", { reason, receives, seconds });
  await queues.retryIn(queue, record.receiptHandle, seconds);
  throw error;
}
