// An ABORT behind other tenants' floods, and how the time to reach a pause grows with the number of Releases.
import { MINUTE } from "../../shared/contract/duration.ts";
import { holdAt } from "../fixtures/workloads.ts";
import { timeAbort } from "./abort.ts";
import { type App, deployApps } from "./harness/apps.ts";
import { memoryOf } from "./harness/cpu.ts";
import { atMostTimes, type Benchmark, type Figure, time, under } from "./harness/figures.ts";
import { inParallel } from "./harness/in-parallel.ts";
import { percentile } from "./harness/percentiles.ts";
import { startQueuedEngine } from "./harness/queued-engine.ts";
import { isPausing, reaches, startOf } from "./harness/releases.ts";
import { openSandbox } from "./harness/sandbox.ts";

export const fairness: Benchmark = async ({ quick }) => {
  const { few, commands, samples } = quick
    ? { few: 2, commands: 20, samples: 2 }
    : { few: 30, commands: 500, samples: 10 };
  await using sandbox = await openSandbox();
  await using engine = await startQueuedEngine(sandbox);
  const routed = (prefix: string, size: number) =>
    deployApps(sandbox, { prefix, size, perNamespace: 10, replicas: 1, routed: true });
  const [[probe], small, large] = [await routed("probe", 1), await routed("few", few), await routed("many", 10 * few)];
  const abortBehind = (what: string, took: number): Figure => ({
    what,
    measured: time(took),
    target: under(1000, took, time),
  });

  /** Resolves once the STARTs are sent. */
  async function startAll(apps: readonly App[]) {
    const starts = apps.map((app) => startOf(app, holdAt(25)));
    const began = performance.now();
    const pausing = Promise.all(starts.map((start) => reaches(sandbox, start, isPausing, 30 * MINUTE)));
    await inParallel(starts, engine.send);
    return { starts, took: pausing.then(() => performance.now() - began) };
  }

  // A cold engine would weigh more on the smaller run, and flatter the ratio.
  await timeAbort(sandbox, engine, probe);
  const first = await startAll(small);
  const forFew = await first.took;
  let second: Awaited<ReturnType<typeof startAll>> | undefined;
  const behindStarts = await timeAbort(sandbox, engine, probe, async () => {
    second = await startAll(large);
  });
  const forMany = await second.took;
  const { peak } = memoryOf(engine.pid);

  const amongPolls: number[] = [];
  for (let sample = 0; sample < samples; sample++) amongPolls.push(await timeAbort(sandbox, engine, probe));
  const [{ namespace, name }] = first.starts;
  const flood = Array.from({ length: commands }, (_, index) => ({
    action: index % 2 ? "RESUME" : "PAUSE",
    namespace,
    name,
  }));
  const behindCommands = await timeAbort(sandbox, engine, probe, () => inParallel(flood, engine.send));
  return {
    figures: [
      abortBehind(`an ABORT behind ${commands} commands for another Release`, behindCommands),
      abortBehind(`an ABORT behind ${large.length} STARTs`, behindStarts),
      abortBehind(`an ABORT just after those have paused, slowest of ${samples}`, percentile(amongPolls, 100)),
      {
        what: `${large.length} routed Releases reach their pause, against ${few}`,
        measured: `${time(forMany)}; ${peak} MiB at most, tsx and the queues included`,
        baseline: time(forFew),
        target: atMostTimes(12, forMany, forFew),
      },
    ],
  };
};
