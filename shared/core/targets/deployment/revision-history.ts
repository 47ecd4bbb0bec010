// A paused Deployment that is scaled up from 0 starts the ReplicaSet of its template, or else its newest one. While it
// holds a template that has not passed, that must be stable's.

import { type Deployment, type ReplicaSet, withMetadata } from "../../kubernetes/objects.ts";
import { pick } from "../../kubernetes/values.ts";
import { byCreation, isLive, replicaSetsOf, revisionOf } from "../../kubernetes/workloads.ts";
import type { Effect } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { runsHeldTemplate } from "./templates.ts";

/** On a Deployment whose `revisionHistoryLimit` Baton has raised from 0 to 1. */
export const HISTORY_LABEL = "baton.dev/history-raised";

/** With `revisionHistoryLimit: 0` Kubernetes deletes stable's ReplicaSet as soon as it is both old and empty. */
export function withStableKept(target: Deployment, keep: boolean): Deployment {
  const { labels } = target.metadata;
  const limit = target.spec.revisionHistoryLimit;
  const limited = (revisionHistoryLimit?: number): Deployment => ({
    ...target,
    spec: { ...target.spec, revisionHistoryLimit },
  });
  if (keep) return limit === 0 ? withMetadata(limited(1), { labels: { ...labels, [HISTORY_LABEL]: "true" } }) : target;
  if (!labels?.[HISTORY_LABEL]) return target;
  return withMetadata(limited(limit === 1 ? 0 : limit), { labels: pick(labels, (key) => key !== HISTORY_LABEL) });
}

/**
 * Deletes the empty ReplicaSets that would be started or kept in place of stable's: the versions that were rejected or
 * rolled back.
 */
export function discardRejected(
  observed: Pick<Observed, "replicaSets">,
  target: Deployment,
  stable?: ReplicaSet,
): Effect[] {
  const outranks = (set: ReplicaSet): boolean =>
    stable !== undefined &&
    set !== stable &&
    (runsHeldTemplate(set, target) || byCreation(set, stable) > 0 || revisionOf(set) > revisionOf(stable));
  return replicaSetsOf(observed, target)
    .filter((set) => !isLive(set) && outranks(set))
    .map((object) => ({ verb: "discard", object }));
}
