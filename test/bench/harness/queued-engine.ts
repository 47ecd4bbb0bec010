import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { sqsClientFor } from "../../../shared/adapters/queue/sqs-client.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import type { App } from "./apps.ts";
import type { Cluster } from "./cluster.ts";
import { forkEngine } from "./engine-process.ts";
import { inParallel } from "./in-parallel.ts";
import { isPausing, reaches, startOf } from "./releases.ts";

/** The whole engine behind its embedded queues, with a sweep every minute. */
export async function startQueuedEngine(cluster: Cluster & { engineKubeconfig: string }) {
  await cluster.watch("Release");
  const child = await forkEngine(new URL("queued-engine.child.ts", import.meta.url), cluster.engineKubeconfig);
  const sender = senderTo(cluster, await child.call<string>("queueUrl"));
  return {
    ...sender,
    pid: child.pid,
    /** The Kubernetes calls that have left its process so far. */
    calls: () => child.call<number>("calls"),
    /** From now on each function reads for itself, as on Lambda. */
    readApart: () => child.call<void>("readApart"),
    [Symbol.asyncDispose]() {
      sender.sqs.destroy();
      return child.stop();
    },
  };
}

export function senderTo(cluster: Cluster, QueueUrl: string) {
  const sqs = sqsClientFor(QueueUrl, {});
  const send = (request: object) =>
    sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(request) }));
  return {
    sqs,
    queueUrl: QueueUrl,
    send,
    /** Takes a Release of each app to an endless pause. */
    hold: (apps: readonly App[], steps = holdAt(25)) =>
      inParallel(apps, async (app) => {
        const start = startOf(app, steps);
        await send(start);
        await reaches(cluster, start, isPausing);
      }),
  };
}

export type Sender = ReturnType<typeof senderTo>;
export type QueuedEngine = Awaited<ReturnType<typeof startQueuedEngine>>;
