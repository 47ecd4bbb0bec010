import { CreateQueueCommand, GetQueueAttributesCommand, type SQSClient } from "@aws-sdk/client-sqs";
import { deadLetterQueue, MAX_RECEIVES, QUEUES } from "../../contract/functions.ts";

/** Shorter than in Lambda: a local engine that is killed should not hide its messages for minutes. */
export const VISIBILITY_SECONDS = 30;

/** Makes every queue and dead-letter queue, unless they exist. Returns what their URLs start with. */
export async function createQueues(client: SQSClient, namePrefix: string): Promise<string> {
  const create = async (name: string, Attributes?: Record<string, string>): Promise<string> =>
    (await client.send(new CreateQueueCommand({ QueueName: namePrefix + name, Attributes }))).QueueUrl ?? "";
  const prefixes = await Promise.all(
    QUEUES.map(async (queue) => {
      const QueueUrl = await create(deadLetterQueue(queue));
      const { Attributes } = await client.send(
        new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ["QueueArn"] }),
      );
      const RedrivePolicy = JSON.stringify({
        deadLetterTargetArn: Attributes?.QueueArn,
        maxReceiveCount: MAX_RECEIVES,
      });
      const url = await create(queue, { VisibilityTimeout: String(VISIBILITY_SECONDS), RedrivePolicy });
      return url.slice(0, -queue.length);
    }),
  );
  return prefixes[0] ?? "";
}
