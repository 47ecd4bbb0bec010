import type { BatonEvent } from "../../contract/events.ts";
import { messageOf } from "../../contract/problems.ts";
import { kindOf } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Cluster, Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";

/** An object that keeps its unpublished events in its status. */
export interface HasOutbox extends KubeObject {
  readonly status?: { readonly outbox?: readonly BatonEvent[] };
}

export interface NotifyMessage {
  readonly sink: string;
  readonly event: BatonEvent;
}

/** A message for each sink, so that one that fails is retried alone. */
export async function publish({ queues, sinks }: Ports, event: BatonEvent): Promise<void> {
  const messages = (sinks?.wanting(event) ?? []).map((sink): NotifyMessage => ({ sink, event }));
  await Promise.all(messages.map((message) => queues?.send("notify", JSON.stringify(message))));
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
  let known: T | undefined = object;
  return retryOnConflict(async () => {
    const { namespace, name, uid } = object.metadata;
    const current = known ?? (await cluster.kube.get<T>(kindOf(object), namespace, name));
    known = undefined;
    if (!current || current.metadata.uid !== uid) return object;
    const rest = current.status?.outbox?.filter(({ id }) => !events.some((sent) => sent.id === id));
    const status = { ...current.status, outbox: rest?.length ? rest : undefined };
    return cluster.kube.update({ ...current, status }, { subresource: "status" });
  });
}

/** Never rejects, since events must not delay a release. What is left goes with the next hop, or the sweep. */
export async function flushOutbox<T extends HasOutbox>(ports: Ports, cluster: Cluster, object: T): Promise<T> {
  if (!ports.queues || !ports.sinks) return object;
  return emptyOutbox(cluster, object, (event) => publish(ports, event)).catch((error) => {
    ports.log("warn", "Events are kept for later", {
      cluster: cluster.name,
      release: object.metadata.name,
      reason: messageOf(error),
    });
    return object;
  });
}
