import type { KubeObject } from "../../kubernetes/objects.ts";
import type { Instant } from "../../kubernetes/time.ts";
import { after, type Decision, enter } from "../../model/decision.ts";
import { UNCHANGED } from "../../model/desired-state.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release, withStatus } from "../../model/release.ts";
import type { Edit } from "../../ownership/edits.ts";
import { markOn } from "../../ownership/marks.ts";
import { driverOf } from "../../targets/index.ts";
import { routeObjects } from "../../traffic/routes.ts";
import { converge } from "../converge.ts";
import { waitOrAbort } from "../deadline.ts";
import { replacementWait } from "../in-place.ts";
import { missingPart, takenPart, targetLoss } from "../interruptions.ts";
import { pauseMessage, syncPauses } from "../pauses.ts";
import { abort, beginAbort, nextStep } from "../transitions.ts";

export function refreshUserPauses(release: Release, _: Observed, now: Instant): Release {
  return syncPauses(release, now);
}

/** What a claim marks, apart from the canary workload. The target is last, which is the order of unmarking. */
export function claimedObjects(observed: Observed): KubeObject[] {
  const { services, budgets = [], target } = observed;
  return [...routeObjects(observed), ...services, ...budgets, ...(target ? [target] : [])];
}

/** A target that has changed is claimed anew, unless this claim has left a mark that must be cleaned up first. */
export function checkClaim(release: Release, observed: Observed, now: Instant): Decision | undefined {
  const driver = driverOf(release);
  const cause = targetLoss(release, observed) ?? driver.disturbance(release, observed);
  const objects = [...claimedObjects(observed), observed.canary];
  const hasMarked = objects.some((object) => object && markOn(object, release.metadata.uid));
  if (!hasMarked && (cause || driver.isClaimOutdated?.(release, observed))) {
    return enter(withStatus(release, { claim: undefined }), "claim", "The target changed before it was claimed.", now);
  }
  if (cause) return beginAbort(release, cause, now);
  const missing = missingPart(release, observed);
  if (missing) return abort(release, missing, now);
  const taken = takenPart(release, observed);
  return taken ? waitOrAbort(release, { why: taken }, now) : undefined;
}

/** The target comes first: its resourceVersion settles which of two racing Releases has it. */
export function markEdits(release: Release, observed: Observed): Edit[] {
  const driver = driverOf(release);
  return [
    ...driver.hold(release, observed),
    ...converge(release, observed, { ...UNCHANGED, pin: "open", preview: "open", replicas: 0 }),
    ...(driver.pods?.createCanary?.(release, observed) ?? []),
  ];
}

export function awaitCanaryRevision(release: Release, observed: Observed, now: Instant): Decision {
  const { pods } = driverOf(release);
  const unsettled = replacementWait(release, observed);
  if (unsettled) return waitOrAbort(release, unsettled, now);
  const cleared = pods?.clearRevisions?.(release, observed) ?? [];
  const canary = pods ? pods.identifyCanary(release, observed) : {};
  if (!canary)
    return after(
      cleared,
      waitOrAbort(release, { why: "Waiting for the canary's ReplicaSet.", on: "replicaSets" }, now),
    );
  const ready = withStatus(release, { claim: { ...claimOf(release), marked: true, ...canary } });
  const prepares = claimOf(release).backends || pauseMessage(ready);
  return after(cleared, prepares ? enter(ready, "prepare", "Preparing the route.", now) : nextStep(ready, now));
}
