import { SendMessageCommand } from "@aws-sdk/client-sqs";
import type { BatonEvent } from "../../contract/events.ts";
import { digest } from "../../core/kubernetes/values.ts";
import { sdkSettings } from "../aws/access.ts";
import { sqsClientFor } from "../queue/sqs-client.ts";

export async function toQueue(queueUrl: string, event: BatonEvent): Promise<void> {
  const client = sqsClientFor(queueUrl, process.env, sdkSettings());
  const { id, type, cluster, namespace, name } = event;
  const fifo = { MessageGroupId: digest([cluster, namespace, name], 32), MessageDeduplicationId: digest(id, 32) };
  const message = new SendMessageCommand({
    QueueUrl: queueUrl,
    MessageBody: JSON.stringify(event),
    MessageAttributes: { type: { DataType: "String", StringValue: type } },
    ...(queueUrl.endsWith(".fifo") && fifo),
  });
  await client.send(message).finally(() => client.destroy());
}
