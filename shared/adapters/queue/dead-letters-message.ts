// What a message on a dead-letter queue says, and what is sent in its place.
import type { Message } from "@aws-sdk/client-sqs";
import type { QueueName } from "../../contract/functions.ts";
import { tryParseJson } from "../../contract/json.ts";
import { textOf } from "../../contract/lenient.ts";
import { type Action, type Opened, openMessage } from "../../contract/requests.ts";
import { beforeEnvValues, withoutEnvValues } from "../../core/kubernetes/redaction.ts";
import { type Instant, iso } from "../../core/kubernetes/time.ts";
import { neverExpires } from "../../core/release/commands/timing.ts";

/** All its text comes from whoever sent the message. */
export interface DeadLetter {
  /** The queue that it failed on. */
  readonly queue: QueueName;
  readonly id: string;
  /** When it was sent to that queue. */
  readonly sentAt: string;
  readonly reason: string;
  /** For the reader only: a replayed request is judged as the replayer's. */
  readonly sender?: string;
  readonly action?: string;
  readonly cluster?: string;
  readonly namespace?: string;
  readonly release?: string;
  readonly body: string;
}

type Content = Readonly<Record<string, unknown>>;

const UNEXPLAINED = "SQS gave up on it: the function crashed, timed out or was throttled; see the function's log";

export function readLetter(queue: QueueName, message: Message, defaultCluster?: string): DeadLetter {
  const body = message.Body ?? "";
  const { messageId, ...origin } = originOf(message);
  const { content = {}, id } = open(body);
  return {
    queue,
    id: textOf(content.id) ?? id ?? messageId,
    ...origin,
    action: textOf(content.action)?.trim().toUpperCase(),
    cluster: textOf(content.cluster) ?? defaultCluster,
    namespace: textOf(content.namespace),
    release: textOf(content.name ?? content.rolloutName),
    body,
  };
}

/** The letter as it is listed: with the names of `env` variables, and not their values. It is not fit to be sent. */
export function redactLetter<Letter extends DeadLetter>(letter: Letter): Letter {
  const isJson = tryParseJson(letter.body) instanceof Object;
  return withoutEnvValues({ ...letter, body: isJson ? letter.body : beforeEnvValues(letter.body) });
}

/** A new message has a new id and time, so a request gets its first ones written in. Nothing else is rewritten. */
export function replayBody({ queue, id, sentAt, action, body }: DeadLetter, renewAt?: Instant): string {
  const { content, time } = open(body);
  if (queue !== "requests" || !content) return body;
  // A renewed PAUSE or ABORT would outrank a RESUME that came after it.
  const renewed = renewAt !== undefined && !neverExpires(action as Action);
  const issuedAt = renewed ? iso(renewAt) : (content.issuedAt ?? time ?? sentAt);
  return JSON.stringify({ ...content, id: content.id ?? id, issuedAt });
}

/** A message that SQS moved is the original, so its attributes are its sender's words and not Baton's. */
function originOf({ MessageId = "", Attributes = {}, MessageAttributes = {} }: Message) {
  const noted = (name: string): string | undefined =>
    Attributes.DeadLetterQueueSourceArn ? undefined : MessageAttributes[name]?.StringValue;
  const sent = new Date(Number(noted("sentAt"))).getTime() || Number(Attributes.SentTimestamp);
  return {
    messageId: noted("messageId") ?? MessageId,
    sentAt: iso(sent),
    reason: noted("reason") ?? UNEXPLAINED,
    sender: noted("sender") ?? Attributes.SenderId,
  };
}

function open(body: string): Omit<Opened, "content"> & { content?: Content } {
  try {
    const { content, ...envelope } = openMessage(body);
    return content instanceof Object && !Array.isArray(content) ? { ...envelope, content: content as Content } : {};
  } catch {
    // Being unreadable is a common way to die.
    return {};
  }
}
