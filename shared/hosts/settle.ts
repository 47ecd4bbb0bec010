import { deadLetterQueue, type QueueName } from "../contract/functions.ts";
import { clip, messageOf } from "../contract/problems.ts";
import { type Delivery, isLastTry, type MessageHandler } from "../engine/delivery.ts";
import { withFields } from "../engine/log.ts";
import type { QueuedPorts } from "../engine/ports.ts";

const LONGEST_BACKOFF_SECONDS = 60;
/** A server that asks for a longer wait than this is tried again sooner. */
const LONGEST_RETRY_AFTER_SECONDS = 900;

/** From the parts that an SQS message has in every host. */
export function deliveryOf(
  id: string,
  receipt: string,
  body: string,
  attributes: Partial<Record<"ApproximateReceiveCount" | "SentTimestamp" | "SenderId", string>>,
): Delivery {
  const { ApproximateReceiveCount, SentTimestamp, SenderId: sender } = attributes;
  return { id, receipt, body, receives: Number(ApproximateReceiveCount), sentAt: Number(SentTimestamp), sender };
}

/**
 * Handles a delivery, and says whether its message is to be acknowledged. One that failed is retried with back-off, or
 * dead-lettered here, because SQS would not say why. A rejection also leaves the message on its queue.
 */
export async function settle(
  base: QueuedPorts,
  queue: QueueName,
  handle: MessageHandler,
  delivery: Delivery,
): Promise<"acknowledge" | "retry"> {
  const { id: messageId, receives, sender = "" } = delivery;
  const ports = { ...base, log: withFields(base.log, { queue, messageId }) };
  try {
    await handle(ports, delivery);
    return "acknowledge";
  } catch (error) {
    const reason = clip(messageOf(error), 2000);
    if (isLastTry(delivery, error)) {
      ports.log("error", "Dead letter", { reason });
      const attributes = { reason, messageId, sentAt: String(delivery.sentAt), sender };
      await ports.queues.send(deadLetterQueue(queue), delivery.body, { attributes });
      return "acknowledge";
    }
    const asked = Math.min(LONGEST_RETRY_AFTER_SECONDS, Math.ceil(Object(error).retryAfterSeconds ?? 0));
    const seconds = Math.max(asked, Math.min(LONGEST_BACKOFF_SECONDS, 2 ** (receives - 1)));
    ports.log("warn", "Will retry", { reason, receives, seconds });
    await ports.queues.retryIn(queue, delivery.receipt, seconds);
    return "retry";
  }
}
