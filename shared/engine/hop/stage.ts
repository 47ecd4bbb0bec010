import { type Decision, onlyWaits } from "../../core/model/decision.ts";
import { reconcile } from "../../core/release/reconcile.ts";
import { isPolling } from "../../core/release/status/next-baton.ts";
import { observe } from "../observe/observe.ts";
import type { Decider, Turn } from "./release-reconciler.ts";

/** Decides on the objects that the claim names. */
export const decideStage: Decider = ({ ports, cluster, cache }, release) => {
  const decide = async (): Promise<Turn> => {
    const observed = await observe(cluster, release, cache);
    const now = ports.now();
    return {
      decision: withPausePoll(reconcile(release, observed, now), () => ports.pausePoll?.(cluster.name)),
      now,
      observed,
      repeatable: !observed.routes.some(({ router, object }) => router.isVerifiedOutside?.(object)),
    };
  };
  // Most polls find nothing to do. A list that is out of date can then only make the wait a little longer.
  return isPolling(release) ? cache.withCachedLists(decide, ({ decision }) => onlyWaits(decision)) : decide();
};

/** Only a pause in which nothing is amiss can do with fewer polls. */
function withPausePoll(decision: Decision, interval: () => number | undefined): Decision {
  const { next, status } = decision;
  const every = next !== "now" && !next.on && status.stage === "pause" && !status.stuck && interval();
  return every ? { ...decision, next: { ...next, every } } : decision;
}
