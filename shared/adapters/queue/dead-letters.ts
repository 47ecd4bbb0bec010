import type { SQSClient } from "@aws-sdk/client-sqs";
import { millis } from "../../contract/duration.ts";
import { deadLetterQueue, QUEUES, type QueueName } from "../../contract/functions.ts";
import { messageOf } from "../../contract/problems.ts";
import type { DeadLetterFilter, ReplayOptions } from "../../contract/replay.ts";
import { type Instant, instant } from "../../core/kubernetes/time.ts";
import { type DeadLetter, readLetter, redactLetter, replayBody } from "./dead-letters-message.ts";
import { scanning } from "./dead-letters-scan.ts";
import { sqsQueues } from "./sqs.ts";

export interface DeadLetterSource {
  readonly sqs: SQSClient;
  readonly queueUrlPrefix: string;
  readonly now: () => Instant;
  /** The cluster of a request that names none. */
  readonly defaultCluster?: string;
}

export interface Found<Letter extends DeadLetter> {
  /** Oldest first, and without `env` values. */
  readonly letters: readonly Letter[];
  /** Queues that hold more than one run reads. */
  readonly truncated: readonly QueueName[];
}

export type Replayed = DeadLetter &
  ({ readonly outcome: "replayed" | "would replay" } | { readonly outcome: "failed"; readonly error: string });

type LetterHandler<Letter> = (letter: DeadLetter, remove: () => Promise<void>) => Promise<Letter>;

export function listDeadLetters(source: DeadLetterSource, filter: DeadLetterFilter = {}): Promise<Found<DeadLetter>> {
  return scanQueues(source, filter, async (letter) => letter);
}

/** Sends before it deletes: a crash in between makes a duplicate, and duplicates are harmless. */
export function replayDeadLetters(source: DeadLetterSource, options: ReplayOptions = {}): Promise<Found<Replayed>> {
  const queues = sqsQueues(source.sqs, source.queueUrlPrefix);
  return scanQueues<Replayed>(source, options, async (letter, remove) => {
    if (options.dryRun) return { ...letter, outcome: "would replay" };
    try {
      await queues.send(letter.queue, replayBody(letter, options.renew ? source.now() : undefined));
      await remove();
      return { ...letter, outcome: "replayed" };
    } catch (error) {
      return { ...letter, outcome: "failed", error: messageOf(error) };
    }
  });
}

async function scanQueues<Letter extends DeadLetter>(
  source: DeadLetterSource,
  filter: DeadLetterFilter,
  handle: LetterHandler<Letter>,
): Promise<Found<Letter>> {
  const scans = (filter.queue ? [filter.queue] : QUEUES).map((queue) =>
    scanQueue(source, queue, filter, handle).catch((error): Found<Letter> => {
      // `baton serve` has no queue but that of the requests.
      if (error.name === "QueueDoesNotExist" && queue !== "requests" && !filter.queue)
        return { letters: [], truncated: [] };
      throw error;
    }),
  );
  // Every scan gives its messages back before one queue's failure is thrown.
  await Promise.allSettled(scans);
  const found = await Promise.all(scans);
  return {
    letters: found.flatMap(({ letters }) => letters.map(redactLetter)).sort(oldestFirst),
    truncated: found.flatMap(({ truncated }) => truncated),
  };
}

function scanQueue<Letter extends DeadLetter>(
  { sqs, queueUrlPrefix, now, defaultCluster }: DeadLetterSource,
  queue: QueueName,
  filter: DeadLetterFilter,
  handle: LetterHandler<Letter>,
): Promise<Found<Letter>> {
  return scanning(sqs, queueUrlPrefix + deadLetterQueue(queue), async ({ messages, truncated, remove }) => {
    const chosen = messages
      .map((message) => ({ message, letter: readLetter(queue, message, defaultCluster) }))
      .filter(({ letter }) => meets(letter, filter, now()))
      .sort((a, b) => oldestFirst(a.letter, b.letter));
    const letters: Letter[] = [];
    for (const { letter, message } of chosen) letters.push(await handle(letter, () => remove(message)));
    return { letters, truncated: truncated ? [queue] : [] };
  });
}

function meets(letter: DeadLetter, filter: DeadLetterFilter, now: Instant): boolean {
  const age = now - instant(letter.sentAt);
  const named = ["cluster", "namespace", "release", "id"] as const;
  return (
    named.every((field) => filter[field] === undefined || filter[field] === letter[field]) &&
    (filter.olderThan === undefined || age >= millis(filter.olderThan)) &&
    (filter.newerThan === undefined || age <= millis(filter.newerThan))
  );
}

function oldestFirst(a: DeadLetter, b: DeadLetter): number {
  return instant(a.sentAt) - instant(b.sentAt);
}
