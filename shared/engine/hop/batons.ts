import type { StepMessage } from "../../contract/step-message.ts";
import { isAborting, type Reconciled, withStatus } from "../../core/model/release.ts";
import { delaySeconds } from "../../core/release/status/baton.ts";
import { ReadCache } from "../observe/read-cache.ts";
import type { Cluster, Ports } from "../ports.ts";
import { namingCluster } from "./naming-cluster.ts";
import { flushOutbox, withoutUnwanted } from "./outbox.ts";
import { recordEvents } from "./recorder.ts";

/** The milliseconds by which an abort's first hop goes ahead of its Events, with which it would share the API server. */
const HEAD_START = 100;

export function stepMessage(cluster: Cluster, { metadata, status }: Reconciled): StepMessage {
  const { namespace, name, uid } = metadata;
  return { cluster: cluster.name, namespace, name, uid, seq: status.baton.seq };
}

/** Sends the baton to its holder. Sending it twice is harmless: one of the two dies in a hop. */
export async function sendBaton(
  ports: Ports,
  cluster: Cluster,
  object: Reconciled,
  when: "due" | "now" = "due",
): Promise<void> {
  const { baton } = object.status;
  if (!baton.holder) return;
  const delay = when === "now" ? 0 : delaySeconds(baton, ports.now());
  const tenant = `${cluster.name}/${object.metadata.namespace}`;
  await ports.queues?.send(baton.holder, JSON.stringify(stepMessage(cluster, object)), { delaySeconds: delay, tenant });
}

/**
 * Writes the status, conditional on the object's resourceVersion, and publishes its events. Gives the object as it is
 * stored, unless someone has taken the baton since.
 */
export async function writeStatus<T extends Reconciled>(ports: Ports, cluster: Cluster, decided: T): Promise<T> {
  const object = namingCluster(ports, cluster, decided);
  const passed = ports.queues
    ? withoutUnwanted(ports, object)
    : withStatus(object, { baton: { ...object.status.baton, unsent: true } });
  const written = await cluster.kube.update(passed, { subresource: "status" });
  const flushed = await flushOutbox(ports, cluster, written);
  return flushed.status.baton.seq === written.status.baton.seq ? flushed : written;
}

/** Writes, and only then sends: the loser of a race sends nothing. What has changed since `before` is told in Events. */
export async function handOff<T extends Reconciled>(ports: Ports, cluster: Cluster, object: T, before?: T): Promise<T> {
  const cache = new ReadCache(cluster.kube, ports.now);
  const written = await writeStatus(ports, cluster, object);
  const hurries = ports.queues !== undefined && isAborting(written);
  if (hurries) ports.leftReads?.leave(stepMessage(cluster, written), { object: written, cache });
  await sendBaton(ports, cluster, written);
  if (before) await recordEvents(ports, cluster, before, object, hurries ? HEAD_START : 0);
  return written;
}
