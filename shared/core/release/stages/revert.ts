import { sentences } from "../../../contract/problems.ts";
import type { Instant } from "../../kubernetes/time.ts";
import { act, after, type Decision, enter, type WaitReason } from "../../model/decision.ts";
import { type DesiredState, UNCHANGED } from "../../model/desired-state.ts";
import type { Observed, Target } from "../../model/observed.ts";
import { claimOf, isInPlace, type Release, withStatus } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { type Edit, effectsOf } from "../../ownership/edits.ts";
import { markOn } from "../../ownership/marks.ts";
import { driverOf, wasHandedOver } from "../../targets/index.ts";
import { presentPin } from "../../traffic/pins.ts";
import { routeWait } from "../../traffic/routes.ts";
import { converge } from "../converge.ts";
import { isOverdue, waitOrStall } from "../deadline.ts";
import { keepOutsideEdit } from "../in-place.ts";
import { targetLoss } from "../interruptions.ts";
import { canaryServes } from "../readiness.ts";
import { awaitWithdrawal, noteFenced, skipsRoutes, targetEdits, withdrawEdits } from "./withdraw.ts";

/** A claim that was cut short has steered no traffic, so it has none to withdraw. */
function moveOn(release: Release, now: Instant): Decision {
  return enter(release, claimOf(release).marked ? "withdraw" : "remove", release.status.ending?.reason ?? "", now);
}

/** A claim may replace pods before it is complete, but not before the target has its mark. */
function isUntouched(release: Release, observed: Observed): boolean {
  const { target } = observed;
  if (claimOf(release).marked) return false;
  if (!target || targetLoss(release, observed)) return true;
  // Once the abort has begun on the target it goes on, even if someone wipes the mark.
  if (release.status.abortedAt !== undefined || markOn(target, release.metadata.uid)) return false;
  return !driverOf(release).pods?.inPlace?.hasLostMark(release, observed);
}

/** A turn that only records someone's edit, or only moves on, rewrites no mark. */
export function refreshRevert(release: Release, observed: Observed, now: Instant): Release {
  const records = !targetLoss(release, observed) && keepOutsideEdit(release, observed);
  return records || isUntouched(release, observed) ? release : noteFenced(release, observed, now);
}

export function checkRevert(release: Release, observed: Observed, now: Instant): Decision | undefined {
  if (isUntouched(release, observed)) return moveOn(release, now);
  return abandonLostTarget(release, observed, now) ?? keepOutsideEdit(release, observed);
}

/** With the target gone there is no promotion to undo, and traffic leaves the canary in this very turn. */
function abandonLostTarget(current: Release, observed: Observed, now: Instant): Decision | undefined {
  if (!targetLoss(current, observed)) return undefined;
  const release = withStatus(current, { ...moveOn(current, now).status, withdrawal: undefined });
  const edits = withdrawEdits(release, observed);
  const next = edits.length > 0 ? act(release, effectsOf(edits)) : awaitWithdrawal(release, observed, now);
  return after(effectsOf(driverOf(current).abandon?.(current, observed) ?? []), next);
}

/** The old template goes back first. Traffic stays where it is until there are old pods to take it. */
export function revertEdits(release: Release, observed: Observed, now: Instant): Edit[] {
  const driver = driverOf(release);
  if (!claimOf(release).marked) return driver.revert(release, observed);
  const serves = canaryServes(release, observed);
  const pin = presentPin(release, observed);
  const stranded = pin === "canary" ? !serves : pin === "stable" && !driver.isIntact(release, observed);
  // Pods that the target has been handed stop as it rolls back, so nothing may point at them alone.
  const desired: DesiredState = wasHandedOver(release, observed)
    ? { ...UNCHANGED, split: NO_SPLIT, pin: "open", preview: "open", canaryService: "follow" }
    : { ...UNCHANGED, split: serves ? "keep" : NO_SPLIT, pin: stranded ? "open" : "keep" };
  const routes = skipsRoutes(release) ? [] : observed.routes;
  const traffic = converge(release, { ...observed, routes }, desired);
  const mayEvict = traffic.length === 0 && !evictionWait(release, observed, now);
  return [...traffic, ...driver.revert(release, observed).filter(({ removal }) => mayEvict || removal !== "evict")];
}

/** A pod that serves goes only once the route has let go of its share. */
function evictionWait(release: Release, observed: Observed, now: Instant): WaitReason | undefined {
  const waits = isInPlace(release.status.claim) && !skipsRoutes(release) && !isOverdue(release, now);
  return waits && canaryServes(release, observed) ? routeWait(observed) : undefined;
}

export function awaitOldPods(release: Release, observed: Observed, now: Instant): Decision {
  const driver = driverOf(release);
  const rolls = driver.pods?.isRolling(observed.target as Target) ?? true;
  const rolling = rolls ? (evictionWait(release, observed, now) ?? driver.rolloutWait(release, observed)) : undefined;
  const overdue = isOverdue(release, now);
  const inPlace = isInPlace(release.status.claim);
  const pointless = overdue && (driver.serves(release, observed) || (!inPlace && !canaryServes(release, observed)));
  if (!rolling || pointless || observed.namespaceTerminating)
    return after(effectsOf(targetEdits(release, observed)), moveOn(release, now));
  const why = inPlace
    ? sentences(release.status.ending?.reason, `Going back: ${rolling.why}`)
    : `Undoing the promotion. ${rolling.why}${overdue ? ` ${wayOut(release)}` : ""}`;
  return waitOrStall(release, { ...rolling, why }, now);
}

/** With the canary the only thing that serves, ending the abort is an outage, so that is a person's decision. */
function wayOut(release: Release): string {
  const { canary, backends } = claimOf(release);
  const object = `${driverOf(release).kind.kind.toLowerCase()}/${canary ?? backends?.canary}`;
  return `Only the canary still serves. Mend the old version, or give up with: kubectl delete ${object} -n ${release.metadata.namespace}`;
}
