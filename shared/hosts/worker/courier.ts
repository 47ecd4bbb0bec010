import { MINUTE } from "../../contract/duration.ts";
import type { BatonEvent } from "../../contract/events.ts";
import { messageOf } from "../../contract/problems.ts";
import { notifyMessages, removeFromOutbox } from "../../engine/hop/outbox.ts";
import type { Courier, Ports } from "../../engine/ports.ts";

/** A copy of an object that was read before an event was removed must not send that event again. */
const REMEMBERED_FOR = MINUTE;

/**
 * With no durable queue, an event stays in its object's outbox until every sink has had it or been given up on. So a
 * process that is killed loses none. `notify` gives false for a message that it dropped, as it does when stopping.
 */
export function outboxCourier(
  ports: Ports,
  notify: (body: string) => Promise<boolean>,
  keep: (work: Promise<unknown>) => void,
): Courier {
  const taken = new Set<string>();
  return (cluster, { apiVersion, kind, metadata: { namespace, name, uid }, status }) => {
    const events = (status?.outbox ?? []).filter(({ id }) => !taken.has(id));
    if (!ports.sinks || events.length === 0) return;
    for (const { id } of events) taken.add(id);
    const deliver = (event: BatonEvent): Promise<boolean>[] =>
      notifyMessages(ports, { ...event, cluster: cluster.name }).map((message) => notify(JSON.stringify(message)));
    const carry = async (): Promise<void> => {
      if ((await Promise.all(events.flatMap(deliver))).includes(false)) return;
      await removeFromOutbox(cluster, { apiVersion, kind, metadata: { namespace, name, uid } }, events);
    };
    const forget = (): void => {
      for (const { id } of events) taken.delete(id);
    };
    const kept = (error: unknown): void =>
      ports.log("warn", "Events will be sent again", {
        cluster: cluster.name,
        release: name,
        reason: messageOf(error),
      });
    keep(
      carry()
        .catch(kept)
        .finally(() => setTimeout(forget, REMEMBERED_FOR).unref()),
    );
  };
}
