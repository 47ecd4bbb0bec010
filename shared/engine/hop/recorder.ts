import { setTimeout as sleep } from "node:timers/promises";
import { orAfter } from "../../adapters/clusters/or-after.ts";
import { hasStatus } from "../../adapters/kube/errors.ts";
import { MINUTE } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Reconciled } from "../../core/model/release.ts";
import { inCluster } from "../../core/model/suggestions.ts";
import type { Narrated } from "../../core/release/status/events.ts";
import { kubeEventsOf } from "../../core/release/status/kube-events.ts";
import type { Cluster, Ports } from "../ports.ts";

/** A function may be frozen as soon as it returns, so it waits for its Events, but for no more milliseconds than this. */
const LONGEST_WAIT = 500;

/** After a failure, as for want of the right, a namespace gets no Events for this long. */
const BACK_OFF = MINUTE;

const failedAt = new WeakMap<Cluster, Map<string, number>>();

/**
 * Writes the Kubernetes Events of a status that has been stored. It never rejects, and a caller must pass the baton on
 * before it waits: an Event may be lost, but must not hold up a release.
 */
export async function recordEvents(
  ports: Ports,
  cluster: Cluster,
  before: Reconciled,
  after: Reconciled,
  delay = 0,
): Promise<void> {
  const { namespace, name } = after.metadata;
  const failures = failedAt.get(cluster) ?? new Map<string, number>();
  failedAt.set(cluster, failures);
  for (const [each, at] of failures) if (ports.now() - at >= BACK_OFF) failures.delete(each);
  if (!ports.kubeEvents || failures.has(namespace)) return;
  if (delay > 0) await sleep(delay);
  const writing = write(ports, cluster, before as Narrated, after as Narrated).catch((error) => {
    failures.set(namespace, ports.now());
    const fields = { cluster: cluster.name, namespace, release: name, reason: messageOf(error) };
    ports.log("warn", "Could not write Kubernetes Events; if a right is missing, run: baton install", fields);
  });
  await orAfter(LONGEST_WAIT, writing, undefined);
}

async function write(
  { clusters, now }: Ports,
  { kube, name }: Cluster,
  before: Narrated,
  after: Narrated,
): Promise<void> {
  const writes = kubeEventsOf(before, after, now()).map((event) => {
    const message = clusters.names.length > 1 ? inCluster(event.message, name) : event.message;
    return kube.create({ ...event, message }).catch((error) => (isNeedless(error) ? undefined : Promise.reject(error)));
  });
  await Promise.all(writes);
}

/** The Event exists already, or its namespace is on its way out or has gone. */
function isNeedless(error: unknown): boolean {
  return hasStatus(error, 404, 409) || (hasStatus(error, 403) && error.message.includes("is being terminated"));
}
