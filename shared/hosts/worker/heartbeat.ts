// The stack's sweep counts itself in CloudWatch. A local one leaves a tag on its queue, so neither writes to a cluster.
import { ListQueueTagsCommand, type SQSClient, TagQueueCommand } from "@aws-sdk/client-sqs";
import { type Instant, instant, iso } from "../../core/kubernetes/time.ts";

export interface Heartbeat {
  /** When the last sweep ended. */
  readonly at: Instant;
  readonly interval: number;
}

export async function writeHeartbeat(sqs: SQSClient, QueueUrl: string, { at, interval }: Heartbeat): Promise<void> {
  await sqs.send(new TagQueueCommand({ QueueUrl, Tags: { sweptAt: iso(at), sweepMillis: String(interval) } }));
}

export async function readHeartbeat(sqs: SQSClient, QueueUrl: string): Promise<Heartbeat | undefined> {
  const { Tags = {} } = await sqs.send(new ListQueueTagsCommand({ QueueUrl }));
  return Tags.sweptAt ? { at: instant(Tags.sweptAt), interval: Number(Tags.sweepMillis) } : undefined;
}
