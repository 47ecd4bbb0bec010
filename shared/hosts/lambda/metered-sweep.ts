import type { Context } from "aws-lambda";
import { orAfter } from "../../adapters/clusters/or-after.ts";
import { SECOND } from "../../contract/duration.ts";
import type { Ports } from "../../engine/ports.ts";
import { type SweepReport, sweep } from "../../engine/sweep/sweep.ts";
import { watchTriggers } from "../../engine/sweep/watch-triggers.ts";
import { clustersOfShard, isLargeFleet } from "./fleet.ts";
import type { Installation } from "./installation.ts";
import { type Counts, metricLine } from "./metrics.ts";

/** Kept back from the time-out, since a function that Lambda stops reports nothing. */
const RESERVE = 3 * SECOND;

/** Sweeps each cluster against the deadline by itself, and reports on it as soon as it is done. */
export function meteredSweep(
  ports: Ports,
  { stage, write }: Pick<Installation, "stage" | "write">,
): (event: unknown, context: Context) => Promise<SweepReport[]> {
  return async (event, context) => {
    const { names } = ports.clusters;
    const reports = await Promise.all(
      clustersOfShard(names, Object(event)).map(async (cluster) => {
        const report = await sweepInTime(ports, cluster, context);
        write(
          metricLine({ Stage: stage, Cluster: cluster }, countsOf(report), ports.now(), isLargeFleet(names.length)),
        );
        if (report.triggered) await watchForRest(ports, cluster, context);
        return report;
      }),
    );
    write(metricLine({ Stage: stage }, { Sweeps: 1 }, ports.now()));
    return reports;
  };
}

async function sweepInTime(ports: Ports, cluster: string, context: Context): Promise<SweepReport> {
  const report = await orAfter(
    context.getRemainingTimeInMillis() - RESERVE,
    sweep(ports, ports.clusters.get(cluster)),
    undefined,
  );
  if (report) return report;
  ports.log("error", "The sweep ran out of time; the next one starts over", { cluster });
  return { cluster, reachable: false, active: 0, stalled: 0, failures: 1 };
}

/** Spends the rest of the invocation on edits, so that one need not wait for the next minute. */
async function watchForRest(ports: Ports, cluster: string, context: Context): Promise<void> {
  const left = Math.max(0, context.getRemainingTimeInMillis() - RESERVE);
  await orAfter(left + SECOND, watchTriggers(ports, ports.clusters.get(cluster), AbortSignal.timeout(left)), undefined);
}

/** Of a cluster that is out of reach nothing else is known, and a zero would clear its other alarms. */
function countsOf({ reachable, active, stalled, failures }: SweepReport): Counts {
  if (!reachable) return { Unreachable: 1 };
  return { Unreachable: 0, ActiveReleases: active, StalledReleases: stalled, FailedChores: failures };
}
