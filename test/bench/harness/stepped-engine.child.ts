import { randomUUID } from "node:crypto";
import type { Context, SQSRecord } from "aws-lambda";
import type { Queues } from "../../../shared/adapters/queue/queues.ts";
import { sqsQueues } from "../../../shared/adapters/queue/sqs.ts";
import { sqsClientFor } from "../../../shared/adapters/queue/sqs-client.ts";
import type { QueueName } from "../../../shared/contract/functions.ts";
import { HANDLERS } from "../../../shared/engine/handlers.ts";
import { meteredSweep } from "../../../shared/hosts/lambda/metered-sweep.ts";
import { sqsHandler } from "../../../shared/hosts/lambda/sqs-handler.ts";
import { startEmbeddedSqs } from "../../../shared/hosts/worker/embedded-sqs.ts";
import { createQueues } from "../../../shared/hosts/worker/queues.ts";
import { enginePorts } from "./engine-ports.ts";
import { serve } from "./engine-process.ts";
import type { Invoked, Message, Swept } from "./stepped-engine.ts";

let skew = 0;
let sent: Message[] = [];
let metricLines: string[] = [];
const now = (): number => Date.now() + skew;

// Messages are really sent, so that the time of a send is counted. Nothing receives them.
const client = sqsClientFor((await startEmbeddedSqs()).endpoint, {});
const sqs = sqsQueues(client, await createQueues(client, "baton-"));
const queues: Queues = {
  ...sqs,
  send(queue, body, options) {
    sent.push({ queue, body, due: now() + 1000 * (options?.delaySeconds ?? 0) });
    return sqs.send(queue, body, options);
  },
};

const ports = { ...(await enginePorts(process.argv[2])), now, queues };
const handlers = Object.fromEntries(
  Object.entries(HANDLERS).map(([queue, handle]) => [queue, sqsHandler(ports, queue as QueueName, handle)]),
);
const sweep = meteredSweep(ports, { stage: "bench", write: (line) => metricLines.push(line) });

async function timed<T>(clockSkew: number, invoke: (context: Context) => Promise<T>): Promise<Invoked & { reply: T }> {
  skew = clockSkew;
  sent = [];
  const began = performance.now();
  const usage = process.cpuUsage();
  const reply = await invoke({ awsRequestId: randomUUID(), getRemainingTimeInMillis: () => 30_000 } as Context);
  const { user, system } = process.cpuUsage(usage);
  return { ms: performance.now() - began, cpuMs: (user + system) / 1000, sent, reply };
}

serve({
  async deliver({ queue, body }: Message, clockSkew: number): Promise<Invoked> {
    const attributes = {
      ApproximateReceiveCount: "1",
      SentTimestamp: String(Date.now() + clockSkew),
      SenderId: "bench",
    };
    const record = { messageId: randomUUID(), body, attributes, eventSource: "aws:sqs" } as SQSRecord;
    const invoked = await timed<{ batchItemFailures: unknown[] }>(clockSkew, (context) =>
      handlers[queue]({ Records: [record] }, context),
    );
    if (invoked.reply.batchItemFailures.length > 0 || sent.some((message) => message.queue.endsWith("-dlq")))
      throw new Error(`the handler of ${queue} failed on ${body}`);
    return invoked;
  },

  async sweep(clockSkew: number): Promise<Swept> {
    metricLines = [];
    const { reply, ...invoked } = await timed(clockSkew, (context) => sweep({}, context));
    const [{ active }] = reply;
    if (reply.some(({ reachable, failures }) => !reachable || failures > 0)) throw new Error("the sweep failed");
    const metrics = metricLines.flatMap((line) => JSON.parse(line)._aws.CloudWatchMetrics[0].Metrics).length;
    return { ...invoked, active, metrics };
  },
});
