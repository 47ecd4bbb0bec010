// A three-step release of real pods, from START to Succeeded, against a rolling update of the same Deployment.
import { setTimeout as sleep } from "node:timers/promises";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { service } from "../fixtures/workloads.ts";
import { releaseOf, route, workload } from "../traffic/harness/manifests.ts";
import { readSettings } from "../traffic/harness/settings.ts";
import { callFigures, unfilteredLists } from "./calls.ts";
import { isRolledOut, ROUTINGS } from "./harness/apps.ts";
import { type Call, meterCalls } from "./harness/audit.ts";
import { atMostTimes, type Benchmark, time } from "./harness/figures.ts";
import { median } from "./harness/percentiles.ts";
import { type QueuedEngine, startQueuedEngine } from "./harness/queued-engine.ts";
import { openRealPods } from "./harness/real-pods.ts";
import { hasSucceeded, reaches, startOf, THREE_STEPS } from "./harness/releases.ts";

type RealPods = Awaited<ReturnType<typeof openRealPods>>;

const REPLICAS = 8;

export const release: Benchmark = async ({ quick }) => {
  if (!Object.keys(process.env).some((name) => name.startsWith("BATON_TRAFFIC_"))) {
    const how = "give the BATON_TRAFFIC_* settings of docs/traffic.md, and run: npm run bench -- release";
    return { figures: [], notes: [`SKIPPED, as it needs a cluster with real pods; ${how}`] };
  }
  const settings = readSettings();
  const auditLog = process.env.BATON_TRAFFIC_AUDIT_LOG;
  await using cluster = await openRealPods(settings.kubeconfig);
  const { kube, namespace } = cluster;
  for (const object of [workload(settings, { replicas: REPLICAS }), service(), route(settings, `${namespace}.test`)])
    await kube.create({ ...object, metadata: { ...object.metadata, namespace } });
  await using engine = await startQueuedEngine(cluster);

  const runs = quick ? 1 : 13;
  const rolling: number[] = [];
  const cases = ROUTINGS.map((each) => ({
    ...each,
    times: [] as number[],
    counts: [] as number[],
    starts: [] as number[],
    audited: [] as Call[][],
  }));
  for (let run = 0; run < runs; run++) {
    await atRest(cluster);
    rolling.push(await roll(cluster, `rolled-${run}`));
    for (const { routed, times, counts, starts, audited } of cases) {
      await atRest(cluster);
      const logged = auditLog && meterCalls(auditLog, cluster.engineUser);
      const before = await engine.calls();
      const { took, started } = await timeRelease(cluster, engine, routed, `released-${run}-${routed}`);
      times.push(took);
      starts.push(started);
      if (logged) audited.push(await logged());
      counts.push(audited[run]?.length ?? (await engine.calls()) - before);
    }
  }

  const spread = (times: number[]) =>
    `${time(median(times))} (${time(Math.min(...times))} to ${time(Math.max(...times))})`;
  const counted = cases.map(({ routed, routing, counts, audited }) => callFigures(routed, routing, counts, audited));
  const figures = cases.flatMap(({ routed, routing, times, starts }, index) => [
    {
      what: `${REPLICAS} real pods, ${routing}, median of ${runs}`,
      measured: spread(times),
      baseline: spread(rolling),
      target: atMostTimes(routed ? 2 : 1.5, median(times), median(rolling)),
    },
    {
      what: `pods started, ${routing}, most of ${runs}`,
      measured: String(Math.max(...starts)),
      target: { text: `${REPLICAS}`, met: Math.max(...starts) === REPLICAS },
    },
    counted[index].figure,
  ]);
  if (!auditLog) {
    const note =
      "calls were counted as they left the engine; set BATON_TRAFFIC_AUDIT_LOG to count them in an audit log";
    return { figures, notes: [note] };
  }
  const unfiltered = unfilteredLists(
    "all runs",
    cases.flatMap(({ audited }) => audited.flat()),
  );
  return { figures: [...figures, unfiltered], notes: counted.map(({ note }) => note) };
};

/** Old pods outlive a rollout, and would slow the next. */
async function atRest(cluster: RealPods): Promise<void> {
  const { namespace } = cluster;
  await (await cluster.watch("Deployment")).first(
    namespace,
    (seen) => seen.metadata.name === "web" && isRolledOut(seen),
  );
  const pods = await cluster.watch("Pod");
  await pods.first(namespace, () => pods.all(namespace).length === REPLICAS);
  await sleep(1000);
}

function changeTo(version: string) {
  return releaseOf(version, []).change as unknown as { patch: object };
}

async function roll({ kube, namespace, watch }: RealPods, version: string): Promise<number> {
  const deployments = await watch("Deployment");
  const target = { ...KINDS.Deployment, metadata: { namespace, name: "web", generation: 0 } };
  const began = performance.now();
  const { metadata } = await kube.patch(target, "strategic", { spec: { template: changeTo(version).patch } });
  const done = (seen) => seen.metadata.generation === metadata.generation && isRolledOut(seen);
  return (await deployments.first(namespace, done)).at - began;
}

async function timeRelease(cluster: RealPods, engine: QueuedEngine, routed: boolean, version: string) {
  const start = startOf({ namespace: cluster.namespace, name: "web", routed }, THREE_STEPS, {
    change: changeTo(version),
  });
  const pods = await cluster.watch("Pod");
  const seen = new Set<string>();
  let over = false;
  // It looks at every pod that changes, and so also at one that comes and goes.
  pods.first(cluster.namespace, ({ metadata }) => over || !seen.add(metadata.uid)).catch(() => {});
  const began = performance.now();
  await engine.send(start);
  const { at } = await reaches(cluster, start, hasSucceeded);
  over = true;
  return { took: at - began, started: seen.size - REPLICAS };
}
