import { isDeleting, type KubeObject } from "../../kubernetes/objects.ts";
import type { Instant } from "../../kubernetes/time.ts";
import { act, after, type Decision, type Effect, enter } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release } from "../../model/release.ts";
import { CANARY_FINALIZER } from "../../ownership/copies.ts";
import { type Edit, effectsOf } from "../../ownership/edits.ts";
import { isBatonsOwn, markOn } from "../../ownership/marks.ts";
import { driverOf } from "../../targets/index.ts";
import { canaryServiceOf } from "../../traffic/canary-service.ts";
import { routeWait } from "../../traffic/routes.ts";
import { isOverdue, waitOrStall } from "../deadline.ts";
import { lateRestorations, restorations } from "./unmark.ts";
import { withdrawal } from "./withdraw.ts";

/** Services stay pinned until the canary's pods have stopped, or they would be let back in. */
export function removeEdits(release: Release, observed: Observed): Edit[] {
  const gone = !observed.canary && !observed.canaryPods?.length && !canaryServiceOf(release, observed);
  return claimOf(release).marked && !gone ? withdrawal(release, observed, "restored") : [];
}

export function removeCanary(release: Release, observed: Observed, now: Instant): Decision {
  const { pods } = driverOf(release);
  const keeping = pods?.keepPod?.(release, observed);
  if (keeping) return keeping;
  const copy = canaryServiceOf(release, observed);
  const isOurs = (object: KubeObject): boolean =>
    isBatonsOwn(object) && markOn(object, release.metadata.uid) !== undefined;
  const ours = copy && isOurs(copy) ? copy : undefined;
  const overdue = isOverdue(release, now);
  const stillRouted = ours && release.status.shifted !== undefined && !overdue && !observed.namespaceTerminating;
  const routing = stillRouted ? routeWait(observed) : undefined;
  if (routing) return waitOrStall(release, routing, now);
  const deletions = [...(observed.routeCopies ?? []).filter(isOurs), observed.canary, ours]
    .filter((object) => object !== undefined)
    .filter((object) => !isDeleting(object) || object.metadata.finalizers?.includes(CANARY_FINALIZER))
    .map((object): Effect => ({ verb: "delete", object }));
  if (deletions.length > 0) return act(release, deletions);
  const remains = observed.namespaceTerminating ? undefined : pods?.canaryRemains?.(release, observed, overdue, now);
  if (remains) return waitOrStall(release, remains, now);
  // A claim that was cut short restores only what it had got round to marking.
  const edits = claimOf(release).marked ? restorations(release, observed) : lateRestorations(release, observed);
  return after(effectsOf(edits), enter(release, "unmark", "Handing everything back.", now));
}
