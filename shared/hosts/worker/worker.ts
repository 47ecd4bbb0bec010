import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { sqsQueues } from "../../adapters/queue/sqs.ts";
import { sqsClientFor } from "../../adapters/queue/sqs-client.ts";
import { QUEUES, type QueueName } from "../../contract/functions.ts";
import { messageOf } from "../../contract/problems.ts";
import { HANDLERS } from "../../engine/handlers.ts";
import type { Ports, QueuedPorts } from "../../engine/ports.ts";
import { sweepAll } from "../../engine/sweep/sweep.ts";
import { watchTriggers } from "../../engine/sweep/watch-triggers.ts";
import { settle } from "../settle.ts";
import { consume } from "./consumer.ts";
import { startEmbeddedSqs } from "./embedded-sqs.ts";
import { writeHeartbeat } from "./heartbeat.ts";
import { createQueues } from "./queues.ts";
import { Workload } from "./workload.ts";

export interface WorkerOptions {
  readonly env: NodeJS.ProcessEnv;
  /** An SQS service to use in place of the embedded one. */
  readonly sqsEndpoint?: string;
  readonly queuePrefix?: string;
  readonly port?: number;
  /** Milliseconds between sweeps. There is no sweep without it. */
  readonly sweep?: number;
}

export interface Worker {
  readonly queueUrl: string;
  readonly ports: QueuedPorts;
  stop(): Promise<void>;
}

const MAX_AT_ONCE = 24;

/** An abort's way stays open when the others are full, and Releases under way come before new ones. */
const LIMITS: Readonly<Partial<Record<QueueName, number>>> = {
  requests: 2 * MAX_AT_ONCE,
  "release-deployment": 2 * MAX_AT_ONCE,
  "claim-deployment": MAX_AT_ONCE / 2,
};

/** Runs every function in this process, on an SQS service or on an embedded one. */
export async function startWorker(base: Ports, options: WorkerOptions): Promise<Worker> {
  const { sqsEndpoint, queuePrefix = "baton-", port, sweep } = options;
  const embedded = sqsEndpoint ? undefined : await startEmbeddedSqs(port);
  const client = sqsClientFor(sqsEndpoint ?? embedded?.endpoint ?? "", embedded ? {} : options.env);
  const prefix = await createQueues(client, queuePrefix);
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const workload = new Workload();
  const ports: QueuedPorts = {
    ...base,
    queues: sqsQueues(client, prefix),
    stopping: signal,
    whileWatching: (watch) => workload.watching(watch),
  };
  const loops = QUEUES.map((queue) =>
    consume({
      sqs: client,
      queueUrl: prefix + queue,
      handle: (delivery) => settle(ports, queue, HANDLERS[queue], delivery),
      limit: LIMITS[queue] ?? MAX_AT_ONCE,
      ...{ log: ports.log, signal, workload },
    }),
  );
  const beat = (interval: number): Promise<void> =>
    writeHeartbeat(client, `${prefix}requests`, { at: ports.now(), interval }).catch((error) =>
      ports.log("warn", "The sweep's heartbeat was not written", { reason: messageOf(error) }),
    );
  if (sweep !== undefined) {
    loops.push(sweepEvery(ports, sweep, signal, beat));
    if (!ports.carries)
      loops.push(...ports.clusters.names.map((name) => watchTriggers(ports, ports.clusters.get(name), signal)));
  }
  return {
    queueUrl: embedded?.plainUrl(`${prefix}requests`) ?? `${prefix}requests`,
    ports,
    async stop() {
      stopping.abort();
      await Promise.all(loops);
      client.destroy();
      await embedded?.stop();
    },
  };
}

async function sweepEvery(
  ports: Ports,
  interval: number,
  signal: AbortSignal,
  beat: (interval: number) => Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    await sweepAll(ports);
    await beat(interval);
    await sleep(interval, undefined, { signal }).catch(() => {});
  }
}
