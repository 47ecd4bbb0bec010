import { type Decide, onlyWaits } from "../../core/model/decision.ts";
import type { Observed } from "../../core/model/observed.ts";
import { isPolling } from "../../core/release/status/next-baton.ts";
import { observe } from "../observe/observe.ts";
import type { Decider, Turn } from "./release-reconciler.ts";

/** A step that decides on the objects that the claim names. */
export function worldStep(decide: Decide<Observed>): Decider {
  return ({ ports, cluster, cache }, release) => {
    const look = async (): Promise<Turn> => {
      const observed = await observe(cluster, release, cache);
      const now = ports.now();
      return {
        decision: decide(release, observed, now),
        now,
        observed,
        repeatable: !observed.route?.router.verifiedOutside,
      };
    };
    // Most polls find nothing to do. A list that is out of date can then only make the wait a little longer.
    return isPolling(release) ? cache.glance(look, ({ decision }) => onlyWaits(decision)) : look();
  };
}
