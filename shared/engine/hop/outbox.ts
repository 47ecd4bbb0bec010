import type { BatonEvent } from "../../contract/events.ts";
import { messageOf } from "../../contract/problems.ts";
import { kindOf } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Cluster, HasOutbox, Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";

export interface NotifyMessage {
  readonly sink: string;
  readonly event: BatonEvent;
}

/** A message for each sink, so that one that fails is retried alone. */
export function notifyMessages({ sinks }: Ports, event: BatonEvent): NotifyMessage[] {
  return (sinks?.wanting(event) ?? []).map((sink) => ({ sink, event }));
}

export async function publish(ports: Ports, event: BatonEvent): Promise<void> {
  const send = (message: NotifyMessage): Promise<void> | undefined =>
    ports.queues?.send("notify", JSON.stringify(message), { tenant: message.sink });
  await Promise.all(notifyMessages(ports, event).map(send));
}

/** An engine that knows there is no sink does not store events at all. */
export function withoutUnwanted<T extends HasOutbox>({ sinks }: Ports, object: T): T {
  const unwanted = object.status?.outbox && sinks?.names.length === 0;
  return unwanted ? { ...object, status: { ...object.status, outbox: undefined } } : object;
}

/** Delivers the events, and only then removes them: a crash in between repeats one, and loses none. */
export async function emptyOutbox<T extends HasOutbox>(
  cluster: Cluster,
  object: T,
  deliver: (event: BatonEvent) => Promise<void>,
): Promise<T> {
  const events = object.status?.outbox ?? [];
  if (events.length === 0) return object;
  for (const event of events) await deliver({ ...event, cluster: cluster.name });
  return (await removeFromOutbox(cluster, object, events, object)) ?? object;
}

/** Gives the object as it is then stored, or undefined if it has gone. `latest` saves a read if it is up to date. */
export function removeFromOutbox<T extends HasOutbox>(
  { kube }: Cluster,
  object: KubeObject,
  events: readonly BatonEvent[],
  latest?: T,
): Promise<T | undefined> {
  let known = latest;
  return retryOnConflict(async () => {
    const { namespace, name, uid } = object.metadata;
    const current = known ?? (await kube.get<T>(kindOf(object), namespace, name));
    known = undefined;
    if (!current || current.metadata.uid !== uid) return undefined;
    const rest = current.status?.outbox?.filter(({ id }) => !events.some((sent) => sent.id === id));
    const status = { ...current.status, outbox: rest?.length ? rest : undefined };
    return kube.update({ ...current, status }, { subresource: "status" });
  });
}

/** Never rejects, since events must not delay a release. What is left goes with the next hop, or the sweep. */
export async function flushOutbox<T extends HasOutbox>(ports: Ports, cluster: Cluster, object: T): Promise<T> {
  ports.courier?.(cluster, object);
  if (ports.courier || !ports.queues || !ports.sinks) return object;
  return emptyOutbox(cluster, object, (event) => publish(ports, event)).catch((error) => {
    ports.log("warn", "Events are kept for later", {
      cluster: cluster.name,
      release: object.metadata.name,
      reason: messageOf(error),
    });
    return object;
  });
}
