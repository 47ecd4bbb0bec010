// The Kubernetes calls of one three-step release, from the API server's audit log.
import { deployApps, ROUTINGS } from "./harness/apps.ts";
import { breakdown, type Call } from "./harness/audit.ts";
import { type Benchmark, count, type Figure } from "./harness/figures.ts";
import { median, percentile } from "./harness/percentiles.ts";
import { startQueuedEngine } from "./harness/queued-engine.ts";
import { hasSucceeded, reaches, startOf, THREE_STEPS } from "./harness/releases.ts";
import { openSandbox } from "./harness/sandbox.ts";

const MOST_CALLS = { unrouted: 90, routed: 160 };

export const calls: Benchmark = async ({ quick }) => {
  await using sandbox = await openSandbox();
  const everything = sandbox.meterCalls();
  await using engine = await startQueuedEngine(sandbox);
  const figures: Figure[] = [];
  const notes: string[] = [];
  const cases = [false, true].flatMap((apart) => ROUTINGS.map((each) => ({ ...each, apart })));
  for (const { routed, routing, apart } of cases) {
    if (apart) await engine.readApart();
    const runs: Call[][] = [];
    for (const app of await deployApps(sandbox, {
      prefix: `routed-${routed}-${apart}`,
      size: quick ? 1 : 5,
      replicas: 8,
      routed,
    })) {
      const start = startOf(app, THREE_STEPS);
      const made = sandbox.meterCalls();
      await engine.send(start);
      await reaches(sandbox, start, hasSucceeded);
      runs.push(await made());
    }
    const { figure, note } = callFigures(
      routed,
      apart ? `${routing}, as on Lambda` : routing,
      runs.map(({ length }) => length),
      runs,
    );
    figures.push(figure);
    notes.push(note);
  }
  return { figures: [...figures, unfilteredLists("all runs and the sweep", await everything())], notes };
};

/** `audited` is empty where there was no audit log to say what the calls were. */
export function callFigures(routed: boolean, routing: string, counts: readonly number[], audited: readonly Call[][]) {
  const most = routed ? MOST_CALLS.routed : MOST_CALLS.unrouted;
  const figure = {
    what: `API calls, ${routing}, median of ${counts.length}`,
    measured: `${count(median(counts))} (${Math.min(...counts)} to ${Math.max(...counts)})`,
    target: { text: `at most ${most}`, met: median(counts) <= most },
  };
  const typical = audited[counts.indexOf(percentile(counts, 50))] ?? [];
  return { figure, note: `${routing}: ${breakdown(typical)}` };
}

export function unfilteredLists(scope: string, made: readonly Call[]): Figure {
  const unfiltered = made.filter((call) => call.unfiltered);
  return {
    what: `unfiltered lists, ${scope}`,
    measured: breakdown(unfiltered) || `none in ${count(made.length)} calls`,
    target: { text: "none", met: unfiltered.length === 0 },
  };
}
