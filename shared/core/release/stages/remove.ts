import { isDeleting, type KubeObject } from "../../kubernetes/objects.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { act, type Decision, type Effect, type WaitReason } from "../../model/decision.ts";
import { type Observed, serviceNamed } from "../../model/observed.ts";
import { claimOf, isAborting, type Release } from "../../model/release.ts";
import { CANARY_FINALIZER } from "../../ownership/copies.ts";
import { isBatonsOwn, markOn } from "../../ownership/marks.ts";
import { keepOnePod } from "../../targets/deployment/kept-pod.ts";
import { routeWait } from "../../traffic/readiness.ts";
import { isOverdue, waitOrStall } from "../deadline.ts";
import { restore } from "./unmark.ts";
import { withdrawal } from "./withdraw.ts";

/** How long an abort waits for terminating pods. A dead node would otherwise hold the target for ever. */
const TERMINATION_WAIT = 30_000;

/** Services stay pinned until the canary's pods have stopped, or they would be let back in. */
export function remove(release: Release, observed: Observed, now: Instant): Decision {
  const { backends, marked } = claimOf(release);
  const effects = marked && !isRestoring(release, observed) ? withdrawal(release, observed, "restored") : [];
  if (effects.length > 0) return act(release, effects);
  const kept = keepOnePod(release, observed);
  if (kept) return kept;
  const copy = serviceNamed(observed, backends?.canary);
  const ours = copy && isBatonsOwn(copy) && markOn(copy, release.metadata.uid) !== undefined ? copy : undefined;
  const waived = isOverdue(release, now) || observed.namespaceTerminating;
  const lag = ours && release.status.shifted !== undefined && !waived ? routeWait(observed) : undefined;
  if (lag) return waitOrStall(release, lag, now);
  const doomed = [observed.canary, ours].filter((object) => object !== undefined);
  const deletions = doomed.filter((each) => !isDeleting(each) || each.metadata.finalizers?.includes(CANARY_FINALIZER));
  if (deletions.length > 0) return act(release, deletions.map(deletion));
  const lingering = observed.namespaceTerminating ? undefined : remains(release, observed, now);
  return lingering ? waitOrStall(release, lingering, now) : restore(release, observed, now);
}

/** What is left of a deleted canary, if it is worth waiting for. */
function remains(release: Release, observed: Observed, now: Instant): WaitReason | undefined {
  const { canaryReplicaSet } = claimOf(release);
  const pods = observed.canaryPods ?? [];
  const live = pods.some((pod) => !isDeleting(pod));
  const why = "Waiting for the canary's pods to stop.";
  if (isOverdue(release, now)) {
    // No deadline lets a rejected version back in.
    const wayOut = `If nothing is going to stop them: kubectl delete replicaset/${canaryReplicaSet} -n ${release.metadata.namespace}`;
    return live && isAborting(release) ? { why: `${why} ${wayOut}`, on: "pods" } : undefined;
  }
  // After a promotion they run what the target runs, and are left to end like the pods of any rolling update.
  const patient = isAborting(release) && now - instant(release.status.stageSince) < TERMINATION_WAIT;
  if (live || (patient && pods.length > 0)) return { why, on: "pods" };
  const owned = observed.replicaSets.some(({ metadata }) => metadata.name === canaryReplicaSet);
  return owned ? { why, on: "replicaSets" } : undefined;
}

/** With the canary gone there is nothing left to keep traffic from. */
function isRestoring(release: Release, observed: Observed): boolean {
  return !observed.canary && !observed.canaryPods?.length && !serviceNamed(observed, claimOf(release).backends?.canary);
}

function deletion(object: KubeObject): Effect {
  return { verb: "delete", object };
}
