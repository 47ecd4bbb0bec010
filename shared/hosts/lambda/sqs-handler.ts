import middy from "@middy/core";
import sqsPartialBatchFailure from "@middy/sqs-partial-batch-failure";
import type { Context, SQSBatchResponse, SQSEvent } from "aws-lambda";
import type { QueueName } from "../../contract/functions.ts";
import type { MessageHandler } from "../../engine/delivery.ts";
import { withFields } from "../../engine/log.ts";
import type { QueuedPorts } from "../../engine/ports.ts";
import { deliveryOf, settle } from "../settle.ts";

export type SqsHandler = (event: SQSEvent, context: Context) => Promise<SQSBatchResponse>;

/** The Middy stack of every queue's function. A record has failed unless it is known to have succeeded. */
export function sqsHandler(ports: QueuedPorts, queue: QueueName, handle: MessageHandler): SqsHandler {
  const handler = ({ Records }: SQSEvent, { awsRequestId }: Context): Promise<unknown> => {
    const scoped = { ...ports, log: withFields(ports.log, { awsRequestId }) };
    const settling = Records.map(async ({ messageId, receiptHandle, body, attributes }) => {
      const outcome = await settle(scoped, queue, handle, deliveryOf(messageId, receiptHandle, body, attributes));
      if (outcome === "retry") throw new Error("the message stays on its queue");
    });
    return Promise.allSettled(settling);
  };
  // `settle` has logged the cause.
  return middy(handler).use(sqsPartialBatchFailure({ logger: () => {} })) as SqsHandler;
}
