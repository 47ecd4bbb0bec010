import { messageOf } from "../../../shared/contract/problems.ts";
import { emptyOutbox, type HasOutbox } from "../../../shared/engine/hop/outbox.ts";
import type { Cluster } from "../../../shared/engine/ports.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";

/**
 * Delivers an object's events straight to the sinks, beside the work and one round at a time. A queue that dies with
 * this process could not be trusted with them. What fails stays in the outbox, for a rerun or for an engine's sweep.
 */
export function directNotifier(
  { ports: { sinks }, terminal }: Session,
  cluster: Cluster,
): { flush(object: HasOutbox): void; finish(object: HasOutbox): Promise<void> } {
  const delivered = new Set<string>();
  let round: Promise<unknown> | undefined;
  let failed = false;
  const deliver = (object: HasOutbox): Promise<unknown> =>
    emptyOutbox(cluster, object, async (event) => {
      for (const sink of sinks?.wanting(event) ?? []) {
        if (!delivered.has(sink + event.id)) await sinks?.deliver(sink, event);
        delivered.add(sink + event.id);
      }
    });
  const wanted = Boolean(sinks?.names.length);
  return {
    flush(object) {
      if (!wanted || failed) return;
      round ??= deliver(object)
        .catch(() => {
          failed = true;
        })
        .finally(() => {
          round = undefined;
        });
    },
    async finish(object) {
      await round;
      if (wanted)
        await deliver(object).catch((error) => say(terminal.stderr, `Events are kept for later: ${messageOf(error)}`));
    },
  };
}
