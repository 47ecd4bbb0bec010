import { MINUTE } from "../../../shared/contract/duration.ts";
import { isOver } from "../ledger.ts";
import type { Checker, Simulation } from "../simulation.ts";

const GUARANTEE = "7 it ends";

/** Counting both messages and status writes: polling takes at most 120 a minute, and a release with no waits about 50. */
const MAX_HOPS_A_MINUTE = 240;

/** A bug in Baton looks like a passing fault to its own retries, and so could go unseen. */
const PROGRAMMING_ERROR =
  /Cannot read prop|is not a function|is not iterable|Invalid time|needs (a claim|templates)|this baton is for/;

export function itEnds(sim: Simulation): Checker {
  const hops = new Map<string, number>();
  sim.platform.turnListeners.push(({ message: { cluster, uid, id }, startedAt }) => {
    const key = `${cluster} ${uid ?? id} ${Math.floor(startedAt / MINUTE)}`;
    const count = (hops.get(key) ?? 0) + 1;
    hops.set(key, count);
    if (count > MAX_HOPS_A_MINUTE) sim.fail(GUARANTEE, `a Release loops hot: ${count} hops in a minute`);
  });
  sim.platform.errorListeners.push((by, reason) => {
    if (PROGRAMMING_ERROR.test(reason)) sim.fail(GUARANTEE, `${by.trigger} threw: ${reason}`);
  });

  return {
    guarantee: GUARANTEE,
    atEnd(app) {
      const { metadata, status } = sim.ledger.entries.find((each) => each.app === app && !isOver(each))?.release ?? {};
      if (metadata) return `Release ${metadata.name} is still ${status?.phase ?? "unseen"}: ${status?.message}`;
      return sim.platform.queues.size > 0 ? "messages still circulate" : undefined;
    },
  };
}
