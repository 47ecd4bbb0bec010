import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { SECOND } from "../../contract/duration.ts";
import type { SweepReport } from "../../engine/sweep/sweep.ts";
import type { Attempt } from "../worker/dispatcher.ts";
import type { ClusterWatch } from "./cluster-watch.ts";

export interface Metrics {
  readonly registry: Registry;
  attempted(attempt: Attempt): void;
  swept(report: SweepReport): void;
}

const BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120];

/** No label names a Release or a namespace, so the number of series does not grow with the work. */
export function serveMetrics(watches: readonly ClusterWatch[], backlog: () => number): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const about = (name: string, help: string, ...labelNames: string[]) => ({
    name: `baton_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const eachCluster = (settings: ReturnType<typeof about>, set: (gauge: Gauge, watch: ClusterWatch) => void): Gauge =>
    new Gauge({
      ...settings,
      collect() {
        this.reset();
        for (const watch of watches) set(this, watch);
      },
    });

  eachCluster(
    about("cluster_reachable", "Whether the cluster's Releases are being watched.", "cluster"),
    (gauge, watch) => gauge.set({ cluster: watch.cluster.name }, watch.trouble ? 0 : 1),
  );
  eachCluster(
    about(
      "resources",
      "Releases and Campaigns that are in flight or have only just finished.",
      "cluster",
      "kind",
      "phase",
    ),
    (gauge, { cluster, summaries }) => {
      for (const { kind, phase = "Unreadable" } of summaries) gauge.inc({ cluster: cluster.name, kind, phase });
    },
  );
  eachCluster(
    about("stalled", "Releases and Campaigns that are past their deadline and cannot go on.", "cluster"),
    (gauge, watch) =>
      gauge.set({ cluster: watch.cluster.name }, watch.summaries.filter(({ stalled }) => stalled).length),
  );
  new Gauge({
    ...about("backlog", "Messages that are due and wait for their turn."),
    collect() {
      this.set(backlog());
    },
  });
  const attempts = new Counter(about("messages_total", "Tries at a message, by how they ended.", "queue", "result"));
  const waits = new Histogram({
    ...about("message_wait_seconds", "How long a message that was due waited for its turn.", "queue"),
    buckets: BUCKETS,
  });
  const durations = new Histogram({
    ...about("message_duration_seconds", "How long a try took, its watches included.", "queue"),
    buckets: BUCKETS,
  });
  const sweeps = new Gauge(about("last_sweep_timestamp_seconds", "When the cluster was last swept.", "cluster"));
  const failures = new Counter(about("failed_chores_total", "Chores of the sweep that failed.", "cluster"));
  return {
    registry,
    attempted({ queue, failed, waited, took }) {
      attempts.inc({ queue, result: failed ? "failed" : "done" });
      waits.observe({ queue }, waited / SECOND);
      durations.observe({ queue }, took / SECOND);
    },
    swept({ cluster, reachable, failures: count }) {
      if (reachable) sweeps.setToCurrentTime({ cluster });
      failures.inc({ cluster }, count);
    },
  };
}
