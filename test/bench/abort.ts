// From sending ABORT to seeing the route at weight 0, against one queue round trip and one patch.
import { setTimeout as sleep } from "node:timers/promises";
import { DeleteMessageCommand, ReceiveMessageCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { holdAt } from "../fixtures/workloads.ts";
import { type App, canaryWeight, deployApps } from "./harness/apps.ts";
import type { Cluster } from "./harness/cluster.ts";
import { type Benchmark, count, type Figure, time, under } from "./harness/figures.ts";
import { median, percentile } from "./harness/percentiles.ts";
import { type Sender, startQueuedEngine } from "./harness/queued-engine.ts";
import { isPausing, reaches, startOf } from "./harness/releases.ts";
import { openSandbox } from "./harness/sandbox.ts";

const WEIGHT = 25;

export const abort: Benchmark = async ({ quick }) => {
  const { samples, active, settling } = quick
    ? { samples: 4, active: 20, settling: 2000 }
    : { samples: 40, active: 500, settling: 60_000 };
  await using sandbox = await openSandbox();
  await using engine = await startQueuedEngine(sandbox);
  const [app, spare] = await deployApps(sandbox, { prefix: "probe", size: 2, replicas: 4, routed: true });

  async function measure(when: string, limit: number): Promise<Figure> {
    const aborts: number[] = [];
    const floors: number[] = [];
    for (let sample = 0; sample < samples; sample++) {
      aborts.push(await timeAbort(sandbox, engine, app));
      floors.push(await timeFloor(sandbox, engine, spare));
    }
    const show = (times: number[]) => `${time(percentile(times, 95))} (median ${time(median(times))})`;
    const target = under(limit, percentile(aborts, 95), time);
    return { what: `${when}, p95 of ${samples}`, measured: show(aborts), baseline: show(floors), target };
  }

  await sandbox.quiet();
  const idle = await measure("idle", 100);
  await engine.hold(
    await deployApps(sandbox, { prefix: "held", size: active, perNamespace: 10, replicas: 1, routed: true }),
  );
  // A young pause is polled more often than an old one.
  await sleep(settling);
  const made = sandbox.meterCalls();
  const began = performance.now();
  const busy = await measure(`${active} Releases paused`, 1000);
  const seconds = (performance.now() - began) / 1000;
  const load = `with ${active} paused, the engine made ${count((await made()).length / seconds)} API calls a second`;
  return { figures: [idle, busy], notes: [load] };
};

/** `flood` is sent once the canary has its traffic, just ahead of the ABORT. */
export async function timeAbort(
  cluster: Cluster,
  engine: Sender,
  app: App,
  flood?: () => Promise<unknown>,
): Promise<number> {
  const routes = await cluster.watch("HTTPRoute");
  const start = startOf(app, holdAt(WEIGHT));
  const { namespace, name } = start;
  await engine.send(start);
  await reaches(cluster, start, isPausing);
  await routes.first(namespace, (route) => canaryWeight(route) === WEIGHT);
  // So that the ABORT does not always meet the same hop.
  await sleep(Math.random() * 500);
  await flood?.();
  const began = performance.now();
  const [{ at }] = await Promise.all([
    routes.first(namespace, (route) => canaryWeight(route) === 0),
    engine.send({ action: "ABORT", namespace, name }),
  ]);
  await reaches(cluster, start, ({ phase, stage }) => phase === "Aborted" && stage === "done");
  return at - began;
}

/** The least that any engine behind a queue would take, seen through the same watch. */
export async function timeFloor(
  cluster: Cluster,
  { sqs, queueUrl }: Sender,
  { namespace, name }: App,
): Promise<number> {
  const routes = await cluster.watch("HTTPRoute");
  // No function reads this queue, and no request of a benchmark ends in it.
  const QueueUrl = `${queueUrl}-dlq`;
  const receiving = sqs.send(new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds: 20 }));
  // Lets the abort's clean-up end and the long poll begin.
  await sleep(100);
  const began = performance.now();
  const stamp = String(began);
  const patching = receiving.then(() =>
    cluster.kube.patch({ ...KINDS.HTTPRoute, metadata: { namespace, name } }, "merge", {
      metadata: { annotations: { stamp } },
    }),
  );
  const [{ at }, { Messages }] = await Promise.all([
    routes.first(namespace, ({ metadata }) => metadata.annotations?.stamp === stamp),
    receiving,
    sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: stamp })),
    patching,
  ]);
  await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle: Messages?.[0].ReceiptHandle }));
  return at - began;
}
