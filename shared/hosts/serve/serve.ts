import type { AddressInfo } from "node:net";
import { MINUTE, SECOND } from "../../contract/duration.ts";
import { LONGEST_PAUSE_POLL } from "../../core/release/status/baton.ts";
import type { Ports } from "../../engine/ports.ts";
import { sweep } from "../../engine/sweep/sweep.ts";
import { watchTriggers } from "../../engine/sweep/watch-triggers.ts";
import { startEngine } from "../worker/engine.ts";
import { repeat } from "../worker/repeat.ts";
import { ClusterWatch } from "./cluster-watch.ts";
import { type Address, listen } from "./endpoints.ts";
import { serveMetrics } from "./metrics.ts";
import { openRequestQueue } from "./request-queue.ts";

export interface ServeOptions {
  readonly listen: Address;
  readonly queueUrl?: string;
  readonly env: NodeJS.ProcessEnv;
}

export interface Serving {
  readonly port: number;
  stop(): Promise<void>;
}

/** Longer than a provider or a sink may take, and well within the 30 s that Kubernetes gives a pod. */
const SHUTDOWN_PATIENCE = 15 * SECOND;

/** The engine as a long-lived process. It keeps nothing that the clusters do not have, so it may be killed at any time. */
export async function startServing(base: Ports, options: ServeOptions): Promise<Serving> {
  const queue = options.queueUrl === undefined ? undefined : await openRequestQueue(options.queueUrl, options.env);
  const watches: ClusterWatch[] = [];
  const metrics = serveMetrics(watches, () => engine.backlog());
  // A change of any marked object wakes its Release, so the polls of a pause only back the watches up.
  const engine = startEngine(base, {
    remote: queue?.deadLetters,
    longestPoll: LONGEST_PAUSE_POLL,
    onAttempt: metrics.attempted,
  });
  const { ports } = engine;
  const whyUnready = (): string | undefined => {
    if (ports.stopping.aborted) return "stopping";
    // One cluster that is down is no reason to take a fleet's engine for broken.
    return watches.some(({ trouble }) => !trouble) ? undefined : "no cluster is being watched; the log says why";
  };
  const server = await listen(options.listen, metrics.registry, whyUnready);
  for (const name of ports.clusters.names) {
    const cluster = ports.clusters.get(name);
    const watch = new ClusterWatch(engine, cluster);
    watches.push(watch);
    const sweepOnce = async (): Promise<void> => metrics.swept(await sweep(ports, cluster, async () => watch.survey()));
    watch.listed.then(() => engine.keep(repeat(MINUTE, ports.stopping, sweepOnce)));
    engine.keep(watchTriggers(ports, cluster, ports.stopping));
  }
  if (queue) engine.consume(queue.sqs, queue.url, "requests");
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      await engine.stop(SHUTDOWN_PATIENCE);
      queue?.sqs.destroy();
      server.close().closeAllConnections();
    },
  };
}
