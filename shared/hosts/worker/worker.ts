import { sqsQueues } from "../../adapters/queue/sqs.ts";
import { sqsClientFor } from "../../adapters/queue/sqs-client.ts";
import { QUEUES } from "../../contract/functions.ts";
import { messageOf } from "../../contract/problems.ts";
import { isDeleting } from "../../core/kubernetes/objects.ts";
import type { Reconciled } from "../../core/model/release.ts";
import { stepMessage } from "../../engine/hop/batons.ts";
import type { Ports, QueuedPorts } from "../../engine/ports.ts";
import { type Surveyor, surveyByLists, sweepAll } from "../../engine/sweep/sweep.ts";
import { watchTriggers } from "../../engine/sweep/watch-triggers.ts";
import { startEmbeddedSqs } from "./embedded-sqs.ts";
import { isHolder, startEngine } from "./engine.ts";
import { writeHeartbeat } from "./heartbeat.ts";
import type { LocalBatons } from "./local-batons.ts";
import { createQueues } from "./queues.ts";
import { repeat } from "./repeat.ts";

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

/** The engine of `baton dev`: behind the queues that the stack has, on an SQS service or on an embedded one. */
export async function startWorker(base: Ports, options: WorkerOptions): Promise<Worker> {
  const { sqsEndpoint, queuePrefix = "baton-", port, sweep } = options;
  const embedded = sqsEndpoint ? undefined : await startEmbeddedSqs(port);
  const client = sqsClientFor(sqsEndpoint ?? embedded?.endpoint ?? "", embedded ? {} : options.env);
  const prefix = await createQueues(client, queuePrefix);
  // The embedded queues die with this process too, so a baton gains nothing by passing through them.
  const takes = (queue: string): boolean => !(embedded && isHolder(queue));
  const engine = startEngine(base, { remote: { takes, send: sqsQueues(client, prefix).send } });
  const { ports } = engine;
  for (const queue of QUEUES) engine.consume(client, prefix + queue, queue);
  if (sweep !== undefined) {
    const sweepOnce = async (): Promise<void> => {
      await sweepAll(ports, withoutHeld(engine.batons));
      await writeHeartbeat(client, `${prefix}requests`, { at: ports.now(), interval: sweep }).catch((error) =>
        ports.log("warn", "The sweep's heartbeat was not written", { reason: messageOf(error) }),
      );
    };
    engine.keep(repeat(sweep, ports.stopping, sweepOnce));
    for (const name of ports.carries ? [] : ports.clusters.names)
      engine.keep(watchTriggers(ports, ports.clusters.get(name), ports.stopping));
  }
  return {
    queueUrl: embedded?.plainUrl(`${prefix}requests`) ?? `${prefix}requests`,
    ports,
    async stop() {
      await engine.stop();
      client.destroy();
      await embedded?.stop();
    },
  };
}

/** A baton that waits for its turn here is late, but not lost. */
function withoutHeld(batons: LocalBatons): Surveyor {
  return async (cluster, failed) => {
    const survey = await surveyByLists(cluster, failed);
    const needsSweep = (object: Reconciled): boolean =>
      isDeleting(object) ||
      object.status.baton.unsent ||
      !object.status.baton.holder ||
      !batons.holds(stepMessage(cluster, object));
    return survey && { ...survey, unattended: survey.unattended.filter(needsSweep) };
  };
}
