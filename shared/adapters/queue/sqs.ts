import { ChangeMessageVisibilityCommand, SendMessageCommand, type SQSClient } from "@aws-sdk/client-sqs";
import type { Queues } from "./queues.ts";

/** An installation's queues differ only in the end of their URL: `<prefix>requests`, `<prefix>requests-dlq`. */
export function sqsQueues(client: SQSClient, urls: string | ((queue: string) => string)): Queues {
  const urlOf = typeof urls === "string" ? (queue: string) => urls + queue : urls;
  return {
    async send(queue, body, { delaySeconds, tenant, attributes = {} } = {}) {
      const entries = Object.entries(attributes).map(([name, value]) => [
        name,
        { DataType: "String", StringValue: sendable(value) },
      ]);
      await client.send(
        new SendMessageCommand({
          QueueUrl: urlOf(queue),
          MessageBody: body,
          DelaySeconds: delaySeconds || undefined,
          MessageGroupId: tenant && messageGroup(tenant),
          MessageAttributes: entries.length > 0 ? Object.fromEntries(entries) : undefined,
        }),
      );
    },
    async retryIn(queue, receiptHandle, seconds) {
      await client.send(
        new ChangeMessageVisibilityCommand({
          QueueUrl: urlOf(queue),
          ReceiptHandle: receiptHandle,
          VisibilityTimeout: seconds,
        }),
      );
    },
  };
}

/** On a standard queue a group orders nothing, and only names a tenant: in up to 128 printable ASCII characters. */
export function messageGroup(tenant: string): string {
  return tenant.replace(/[^!-~]/g, "_").slice(-128);
}

/** SQS refuses empty attributes, and characters that XML cannot hold. */
function sendable(text: string): string {
  return text.replace(/[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd") || "-";
}
