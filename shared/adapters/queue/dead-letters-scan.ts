// SQS cannot list a queue. So a scan receives every message, which hides it, and gives back those that it leaves.
import {
  ChangeMessageVisibilityBatchCommand,
  DeleteMessageCommand,
  type Message,
  ReceiveMessageCommand,
  type SQSClient,
} from "@aws-sdk/client-sqs";

export interface Scan {
  readonly messages: readonly Message[];
  /** The queue holds more than one scan takes. */
  readonly truncated: boolean;
  remove(message: Message): Promise<void>;
}

const BATCH = 10;
const MAX_MESSAGES = 5000;
const MAX_CHARACTERS = 16 * 1024 * 1024;
/** How long messages stay hidden if the scan dies. */
const HIDDEN_SECONDS = 300;

/** Has `use` work on what the queue holds now. A message that arrives meanwhile is left for the next scan. */
export async function scanning<T>(sqs: SQSClient, QueueUrl: string, use: (scan: Scan) => Promise<T>): Promise<T> {
  const hidden = new Map<string | undefined, Message>();
  const remove = async ({ MessageId, ReceiptHandle }: Message): Promise<void> => {
    await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
    hidden.delete(MessageId);
  };
  try {
    const truncated = await fill(hidden, () => receive(sqs, QueueUrl));
    return await use({ messages: [...hidden.values()], truncated, remove });
  } finally {
    await giveBack(sqs, QueueUrl, [...hidden.values()]);
  }
}

/** True if it stopped at a limit. */
async function fill(hidden: Map<string | undefined, Message>, next: () => Promise<Message[]>): Promise<boolean> {
  for (let characters = 0; hidden.size < MAX_MESSAGES && characters < MAX_CHARACTERS; ) {
    const before = hidden.size;
    for (const message of await next()) {
      hidden.set(message.MessageId, message);
      characters += message.Body?.length ?? 0;
    }
    if (hidden.size === before) return false;
  }
  return true;
}

async function receive(sqs: SQSClient, QueueUrl: string): Promise<Message[]> {
  const command = new ReceiveMessageCommand({
    QueueUrl,
    MaxNumberOfMessages: BATCH,
    VisibilityTimeout: HIDDEN_SECONDS,
    // A short poll asks only some of SQS's servers, and can come back empty from a queue that is not.
    WaitTimeSeconds: 1,
    MessageAttributeNames: ["All"],
    MessageSystemAttributeNames: ["All"],
  });
  return (await sqs.send(command)).Messages ?? [];
}

async function giveBack(sqs: SQSClient, QueueUrl: string, messages: readonly Message[]): Promise<void> {
  for (let start = 0; start < messages.length; start += BATCH) {
    const Entries = messages
      .slice(start, start + BATCH)
      .map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle, VisibilityTimeout: 0 }));
    // They come back by themselves in any case, and a failure here must not hide what the scan did.
    await sqs.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries })).catch(() => {});
  }
}
