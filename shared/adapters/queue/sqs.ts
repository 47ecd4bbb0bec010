import { ChangeMessageVisibilityCommand, SendMessageCommand, type SQSClient } from "@aws-sdk/client-sqs";
import type { Queues } from "./queues.ts";

/** An installation's queues differ only in the end of their URL: `<prefix>requests`, `<prefix>requests-dlq`. */
export function sqsQueues(client: SQSClient, urlPrefix: string): Queues {
  return {
    async send(queue, body, { delaySeconds, attributes = {} } = {}) {
      const entries = Object.entries(attributes).map(([name, value]) => [
        name,
        { DataType: "String", StringValue: sendable(value) },
      ]);
      await client.send(
        new SendMessageCommand({
          QueueUrl: urlPrefix + queue,
          MessageBody: body,
          DelaySeconds: delaySeconds || undefined,
          MessageAttributes: entries.length > 0 ? Object.fromEntries(entries) : undefined,
        }),
      );
    },
    async retryIn(queue, receiptHandle, seconds) {
      await client.send(
        new ChangeMessageVisibilityCommand({
          QueueUrl: urlPrefix + queue,
          ReceiptHandle: receiptHandle,
          VisibilityTimeout: seconds,
        }),
      );
    },
  };
}

/** SQS refuses empty attributes, and characters that XML cannot hold. */
function sendable(text: string): string {
  return text.replace(/[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd") || "-";
}
