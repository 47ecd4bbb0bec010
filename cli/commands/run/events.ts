import { releasesOf } from "../../../shared/adapters/kube/releases.ts";
import type { BatonEvent } from "../../../shared/contract/events.ts";
import { messageOf } from "../../../shared/contract/problems.ts";
import type { TargetRef } from "../../../shared/contract/release-spec.ts";
import { removeFromOutbox } from "../../../shared/engine/hop/outbox.ts";
import type { Cluster, HasOutbox } from "../../../shared/engine/ports.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";

export interface DirectNotifier {
  /** Delivers in the background, until a sink has failed. */
  flush(object: HasOutbox): void;
  finish(object: HasOutbox): Promise<void>;
  /** Also finishes the Releases that one of the target's has superseded, rolled back or waited for. */
  finishTarget(namespace: string, target: TargetRef): Promise<void>;
}

/**
 * Delivers an object's events straight to the sinks, beside the work and one round at a time. A queue that dies with
 * this process could not be trusted with them. What fails stays in the outbox, for a rerun or for an engine.
 */
export function directNotifier({ ports: { sinks }, terminal }: Session, cluster: Cluster): DirectNotifier {
  if (!sinks?.names.length) return { flush() {}, async finish() {}, async finishTarget() {} };
  const delivered = new Set<string>();
  const failed = new Set<string>();
  let round: Promise<unknown> | undefined;
  const isOwed = (sink: string, event: BatonEvent): boolean =>
    sinks.wanting(event).includes(sink) && !delivered.has(`${sink} ${event.id}`);

  /** Each sink gets its events in order, and one that fails keeps no other from its own. */
  const deliver = async (object: HasOutbox, names: readonly string[]): Promise<void> => {
    const events = (object.status?.outbox ?? []).map((event) => ({ ...event, cluster: cluster.name }));
    const toSink = async (sink: string): Promise<void> => {
      failed.add(sink);
      for (const event of events.filter((each) => isOwed(sink, each))) {
        await sinks.deliver(sink, event);
        delivered.add(`${sink} ${event.id}`);
      }
      failed.delete(sink);
    };
    const results = await Promise.allSettled(names.map(toSink));
    const done = events.filter((event) => !sinks.names.some((sink) => isOwed(sink, event)));
    if (done.length > 0) await removeFromOutbox(cluster, object, done, object);
    for (const result of results) if (result.status === "rejected") throw result.reason;
  };
  const keep = (error: unknown): void => say(terminal.stderr, `Events are kept for later: ${messageOf(error)}`);
  return {
    flush(object) {
      const working = sinks.names.filter((sink) => !failed.has(sink));
      round ??= deliver(object, working)
        .catch(() => {})
        .finally(() => {
          round = undefined;
        });
    },
    async finish(object) {
      await round;
      await deliver(object, sinks.names).catch(keep);
    },
    async finishTarget(namespace, target) {
      await round;
      await releasesOf(cluster.kube, namespace, target)
        .then((releases) => Promise.all(releases.map((each) => deliver(each, sinks.names))))
        .catch(keep);
    },
  };
}
