import { HASH_LABEL } from "../../../shared/core/kubernetes/objects.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import type { Deployment, LabelSelector } from "../../model/kinds.ts";
import { selects } from "../../model/selectors.ts";
import type { Change, Entry } from "../ledger.ts";
import { NAME } from "../scenarios/manifests.ts";
import type { Checker } from "../simulation.ts";
import { canaryGrowth } from "./rollouts.ts";
import { CANARY_SERVICE, canaryWeight, readyPods, stableShare } from "./traffic.ts";

export function neighboursHold(): Checker {
  return {
    guarantee: "10 budgets and autoscalers",
    afterWrite(change) {
      const { app, by, entry, object } = change;
      if (!by || !entry?.release.status?.claim?.canary) return undefined;
      if (object.kind === "Release") return app.shape.budget ? miscounted(change, entry) : undefined;
      if (app.shape.autoscaler === "memory") return runaway(change, entry);
      return app.shape.autoscaler === "requests" ? overloaded(change, entry) : undefined;
    },
  };
}

/** Judged where a hop has looked at a waiting Release and found nothing to repair. */
function miscounted({ app, by, before }: Change, { release }: Entry): string | undefined {
  const [was, is] = [(before as StoredRelease | undefined)?.status, release.status];
  const waits =
    by?.trigger === "evaluate-pause" &&
    is?.stage === "pause" &&
    was?.stage === "pause" &&
    is.baton.dueAt !== is.lastObservedAt;
  const budget = app.get("PodDisruptionBudget", NAME)?.spec as { selector: LabelSelector } | undefined;
  const pinned = app.pin;
  // Exception: a budget that was made again after the claim.
  if (
    !waits ||
    !budget ||
    !pinned ||
    app.meddledSince(by.startedAt, "traffic", "marks") ||
    app.meddledSince(0, "deletion")
  )
    return undefined;
  const { stableHash, canaryHash } = is.claim ?? {};
  const serving = canaryWeight(app.route) === 1 ? canaryHash : pinned;
  const counted = [stableHash, canaryHash].filter((hash) =>
    selects(budget.selector, { app: NAME, [HASH_LABEL]: hash ?? "" }),
  );
  return counted.join() === serving
    ? undefined
    : `the budget counts the pods of ${counted}, and those of ${serving} serve`;
}

function sizeAtClaim({ release }: Entry): number {
  const attempt = release.status?.history.findLast(({ type }) => type === "attempt");
  return attempt?.type === "attempt" ? Number(attempt.found.workload?.replicas) : 0;
}

/** No step of a simulated Release asks for more than a full-size canary, or than two pods. */
function runaway(change: Change, entry: Entry): string | undefined {
  const size = sizeAtClaim(entry);
  const grown = canaryGrowth(change) > 0 ? (change.after as Deployment).spec.replicas : 0;
  return size > 0 && grown > Math.max(2, size)
    ? `the canary grew to ${grown} after a target of ${size}, with no load`
    : undefined;
}

/** The first move of an abort, before any pod can have been added for it. */
function overloaded({ app, by, object, before, after }: Change, entry: Entry): string | undefined {
  const { stage, withdrawal, abortedAt, claim } = entry.release.status ?? {};
  const returns = app.holdsSplit(object) && canaryWeight(after) < canaryWeight(before);
  if (!returns || stage !== "withdraw" || withdrawal || abortedAt || claim?.promoting || !by) return undefined;
  // Exception: the canary can no longer serve, or someone other than the HPA has been at work.
  if (readyPods(app, app.get("Service", CANARY_SERVICE)).length === 0 || app.meddledSince(by.startedAt, "scale"))
    return undefined;
  if (app.meddledSince(0, "pods", "canary", "deletion", "namespace", "marks", "traffic", "template")) return undefined;
  const pods = app.get("Deployment", NAME)?.spec.replicas ?? 0;
  const load = app.shape.replicas;
  const shrunkForCanary = sizeAtClaim(entry) === load && pods >= load * (1 - canaryWeight(before));
  return shrunkForCanary && pods > 0 && load * stableShare(app) > 1.5 * pods
    ? `${pods} of stable's pods were given the load of ${load * stableShare(app)}`
    : undefined;
}
