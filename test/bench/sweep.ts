// One sweep over active Releases and a long history, against the same sweep with no history.
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import type { StoredRelease } from "../../shared/core/model/release.ts";
import { createNamespaces, deployApps } from "./harness/apps.ts";
import type { Cluster } from "./harness/cluster.ts";
import { atMostTimes, type Benchmark, count, time } from "./harness/figures.ts";
import { inParallel } from "./harness/in-parallel.ts";
import { median } from "./harness/percentiles.ts";
import { startQueuedEngine } from "./harness/queued-engine.ts";
import { hasSucceeded, startOf, THREE_STEPS } from "./harness/releases.ts";
import { type BenchSandbox, openSandbox } from "./harness/sandbox.ts";
import { type SteppedEngine, startSteppedEngine } from "./harness/stepped-engine.ts";

/** A cold engine would weigh on the baseline alone, which comes first. */
const WARM_UP = 30;

export const sweep: Benchmark = async ({ quick }) => {
  const { active, finished, samples } = quick
    ? { active: 10, finished: 300, samples: 5 }
    : { active: 100, finished: 10_000, samples: 21 };
  await using sandbox = await openSandbox();
  await using engine = await startSteppedEngine(sandbox);
  const model = await archivedRelease(sandbox, engine);
  const stoppedAt = await leavePaused(sandbox, active);
  sandbox.stopWatching();

  async function measure() {
    await sandbox.quiet();
    const sweeps: { ms: number; calls: number }[] = [];
    for (let sample = 0; sample < WARM_UP + samples; sample++) {
      const made = sandbox.meterCalls();
      // At that moment no baton was overdue, as under an engine that runs.
      const swept = await engine.sweep(stoppedAt);
      if (swept.active !== active) throw new Error(`the sweep saw ${swept.active} active Releases of ${active}`);
      sweeps.push({ ms: swept.ms, calls: (await made()).length });
    }
    const warm = sweeps.slice(WARM_UP);
    return { ms: median(warm.map(({ ms }) => ms)), calls: median(warm.map(({ calls }) => calls)) };
  }

  const none = await measure();
  await copy(sandbox, model, finished);
  const many = await measure();
  const what = `${count(finished)} finished and ${active} active, median of ${samples}`;
  return {
    figures: [
      {
        what: `${what}, time`,
        measured: time(many.ms),
        baseline: time(none.ms),
        target: atMostTimes(1.5, many.ms, none.ms),
      },
      {
        what: `${what}, calls`,
        measured: count(many.calls),
        baseline: count(none.calls),
        target: atMostTimes(1.5, many.calls, none.calls),
      },
    ],
    notes: [`each finished Release is a copy of a real one, of ${count(JSON.stringify(model).length / 1024)} KiB`],
  };
};

/** Runs a release, has the sweep archive it, and takes it out of the cluster. */
async function archivedRelease(cluster: Cluster, engine: SteppedEngine): Promise<StoredRelease> {
  const [app] = await deployApps(cluster, { prefix: "model", replicas: 2 });
  const start = startOf(app, THREE_STEPS);
  await engine.carry(start, hasSucceeded);
  await engine.sweep();
  const release = await cluster.kube.get<StoredRelease>(KINDS.Release, start.namespace, start.name);
  if (!release?.status?.archived) throw new Error("the sweep did not archive a finished Release");
  await cluster.kube.delete(release);
  return release;
}

/** Leaves Releases paused with no engine, so that every call is the sweep's. Gives the time at which it stopped. */
async function leavePaused(sandbox: BenchSandbox, size: number): Promise<number> {
  await using engine = await startQueuedEngine(sandbox);
  await engine.hold(await deployApps(sandbox, { prefix: "active", size, perNamespace: 10, replicas: 1 }));
  return Date.now();
}

/** Ten to a target, which is the history that Baton keeps, and a hundred to a namespace. */
async function copy(cluster: Cluster, { apiVersion, kind, metadata, spec, status }: StoredRelease, size: number) {
  const places = Array.from({ length: size }, (_, index) => ({
    namespace: `history-${Math.floor(index / 100)}`,
    name: `release-${index}`,
    target: { name: `web-${Math.floor(index / 10)}` },
  }));
  await createNamespaces(cluster, places);
  await inParallel(places, async ({ namespace, name, target }) => {
    const { labels, annotations } = metadata;
    const created = await cluster.kube.create({
      apiVersion,
      kind,
      metadata: { namespace, name, labels, annotations },
      spec: { ...spec, target },
    });
    await cluster.kube.update({ ...created, status }, { subresource: "status" });
  });
}
