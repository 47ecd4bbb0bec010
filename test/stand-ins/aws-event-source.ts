// Lambda's event source mapping for SQS, with partial batch responses.
import { DeleteMessageCommand, type Message, ReceiveMessageCommand, type SQSClient } from "@aws-sdk/client-sqs";
import type { SQSBatchResponse } from "aws-lambda";
import type { Lambda } from "./aws-lambda.ts";

function recordOf({ MessageId, ReceiptHandle, Body, Attributes }: Message): object {
  const message = { messageId: MessageId, receiptHandle: ReceiptHandle, body: Body, attributes: Attributes };
  return { ...message, messageAttributes: {}, eventSource: "aws:sqs" };
}

/** Invokes the function with each batch until the signal, and deletes the messages that it did not report as failed. */
export async function mapQueue(sqs: SQSClient, QueueUrl: string, lambda: Lambda, signal: AbortSignal): Promise<void> {
  const deliver = async (batch: Message[]): Promise<void> => {
    const { batchItemFailures } = await lambda.invoke<SQSBatchResponse>({ Records: batch.map(recordOf) });
    for (const { MessageId, ReceiptHandle } of batch)
      if (!batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === MessageId))
        await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
  };
  const invocations: Promise<void>[] = [];
  while (!signal.aborted) {
    const receive = new ReceiveMessageCommand({
      QueueUrl,
      MaxNumberOfMessages: 10,
      WaitTimeSeconds: 20,
      MessageSystemAttributeNames: ["All"],
    });
    try {
      const { Messages = [] } = await sqs.send(receive, { abortSignal: signal });
      if (Messages.length > 0) invocations.push(deliver(Messages).catch(console.error));
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
  await Promise.all(invocations);
}
