import { GetQueueAttributesCommand, type SQSClient } from "@aws-sdk/client-sqs";
import { shownUrl } from "../../adapters/queue/shown-url.ts";
import { sqsQueues } from "../../adapters/queue/sqs.ts";
import { sqsClientFor } from "../../adapters/queue/sqs-client.ts";
import { deadLetterQueue } from "../../contract/functions.ts";
import { tryParseJson } from "../../contract/json.ts";
import { badField, messageOf } from "../../contract/problems.ts";
import type { EngineOptions } from "../worker/engine.ts";

export interface RequestQueue {
  readonly sqs: SQSClient;
  readonly url: string;
  /** Sends refused requests to the queue's own dead-letter queue, if it has one. */
  readonly deadLetters?: EngineOptions["remote"];
}

/** Throws unless the queue is there and fit to take requests. */
export async function openRequestQueue(url: string, env: NodeJS.ProcessEnv): Promise<RequestQueue> {
  if (url.endsWith(".fifo"))
    throw badField("--queue-url", "a FIFO queue would keep an ABORT behind a request that fails; use a standard queue");
  const sqs = sqsClientFor(url, env);
  const asking = new GetQueueAttributesCommand({ QueueUrl: url, AttributeNames: ["All"] });
  const { Attributes } = await sqs.send(asking).catch((error) => {
    sqs.destroy();
    throw new Error(
      `cannot read ${shownUrl(url)} (${messageOf(error)}); check the URL, and sqs:GetQueueAttributes on it`,
    );
  });
  const target: string | undefined = Object(tryParseJson(Attributes?.RedrivePolicy ?? "")).deadLetterTargetArn;
  if (!target) return { sqs, url };
  // A dead-letter queue is in the same account and region, so only the name differs.
  const { send } = sqsQueues(sqs, () => url.replace(/[^/]+$/, target.replace(/.*:/, "")));
  return { sqs, url, deadLetters: { takes: (queue) => queue === deadLetterQueue("requests"), send } };
}
