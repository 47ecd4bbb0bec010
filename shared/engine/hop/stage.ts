import { type Decide, onlyWaits } from "../../core/model/decision.ts";
import type { World } from "../../core/model/observed.ts";
import { isPolling } from "../../core/release/status/next-baton.ts";
import { observe } from "../observe/observe.ts";
import type { Step, Turn } from "./release-reconciler.ts";

/** A step that decides on the objects that the claim names. */
export function worldStep(decide: Decide<World>): Step {
  return ({ ports, cluster, view }, release) => {
    const look = async (): Promise<Turn> => {
      const world = await observe(cluster, release, view);
      const now = ports.now();
      return { decision: decide(release, world, now), now, world, repeatable: !world.route?.router.verifiedOutside };
    };
    // Most polls find nothing to do. A list that is out of date can then only make the wait a little longer.
    return isPolling(release) ? view.glance(look, ({ decision }) => onlyWaits(decision)) : look();
  };
}
