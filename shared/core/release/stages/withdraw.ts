import { type Instant, iso } from "../../kubernetes/time.ts";
import { after, type Decision, enter } from "../../model/decision.ts";
import { type DesiredState, UNCHANGED } from "../../model/desired-state.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, isAborting, type Release, withStatus } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { drainTime } from "../../model/settings.ts";
import type { Edit } from "../../ownership/edits.ts";
import { driverOf, wasHandedOver } from "../../targets/index.ts";
import { pinWait } from "../../traffic/pins.ts";
import { routeWait } from "../../traffic/routes.ts";
import { converge } from "../converge.ts";
import { isOverdue, waitOrStall } from "../deadline.ts";
import { wasSteered } from "../desired-state.ts";
import { targetLoss } from "../interruptions.ts";
import { growthWait, paceWithdrawal } from "../pace.ts";
import { canaryReplicas, canaryServes } from "../readiness.ts";
import { toRemoval } from "./drain.ts";

/** Traffic may be pinned to stable only while the target is held on it. */
function pinsToStable(release: Release, observed: Observed): boolean {
  return isAborting(release) && !targetLoss(release, observed) && driverOf(release).isIntact(release, observed);
}

export function targetEdits(release: Release, observed: Observed): Edit[] {
  if (!observed.target) return [];
  const target = driverOf(release);
  if (pinsToStable(release, observed)) return target.hold(release, observed);
  return isAborting(release) ? target.giveBack(release, observed) : [];
}

/** This turn's writes rewrite every mark, and the status lands after them: from then on no late write can. */
export function noteFenced(release: Release, { routeError }: Observed, now: Instant): Release {
  const fences = isAborting(release) && !routeError && !skipsRoutes(release);
  return fences ? withStatus(release, { abortedAt: release.status.abortedAt ?? iso(now) }) : release;
}

/** A route that refuses its write must not keep a promotion from being undone, so the turn after a refusal writes none. */
export function skipsRoutes({ status }: Release): boolean {
  return status.stage === "revert" && status.stuck?.refused === true;
}

export function refreshWithdrawal(release: Release, observed: Observed, now: Instant): Release {
  return paceWithdrawal(noteFenced(release, observed, now), observed, now);
}

/** Keeps traffic off the canary. The route goes first, since it is what an abort is in a hurry for. */
export function withdrawal(release: Release, observed: Observed, split: DesiredState["split"]): Edit[] {
  const pin = pinsToStable(release, observed) ? "stable" : "open";
  return [
    ...converge(release, observed, { ...UNCHANGED, split, pin, preview: pin }),
    ...targetEdits(release, observed),
  ];
}

export function withdrawEdits(release: Release, observed: Observed): Edit[] {
  const { weight = 0, needed = 0 } = release.status.withdrawal ?? {};
  if (weight === 0 || claimOf(release).backends) return withdrawal(release, observed, { ...NO_SPLIT, weight });
  // With no route, the Service takes in both versions and the canary shrinks.
  const replicas = Math.min(canaryReplicas(release, observed), Math.ceil((needed * weight) / 100));
  return [...converge(release, observed, { ...UNCHANGED, pin: "open", replicas }), ...targetEdits(release, observed)];
}

export function awaitWithdrawal(release: Release, observed: Observed, now: Instant): Decision {
  const pinned = pinsToStable(release, observed);
  const cleared = (pinned && driverOf(release).pods?.clearRevisions?.(release, observed)) || [];
  return after(cleared, awaitTrafficGone(release, observed, pinned, now));
}

function awaitTrafficGone(release: Release, observed: Observed, pinned: boolean, now: Instant): Decision {
  const { routeError } = observed;
  const obstacle = routeError
    ? { why: `A route cannot be read, so the canary stays. ${routeError}` }
    : growthWait(release, observed);
  if (obstacle) return waitOrStall(release, obstacle, now);
  if (!needsDrain(release, observed)) return toRemoval(release, now);
  const reason = routeWait(observed) ?? (pinned ? pinWait(release, observed, "stable") : undefined);
  if (reason && !isOverdue(release, now)) return waitOrStall(release, reason, now);
  if (drainTime(release.spec) === 0) return toRemoval(release, now);
  return enter(release, "drain", "Traffic has left the canary. Draining.", now);
}

/** Whether traffic was steered away from the canary. Pods that were only ever part of a Service just terminate. */
function needsDrain(release: Release, observed: Observed): boolean {
  const { backends, services } = claimOf(release);
  const { shifted, step } = release.status;
  if (observed.namespaceTerminating || step === undefined) return false;
  // Only a canary Service is about to go.
  if (wasHandedOver(release, observed)) return backends !== undefined && wasSteered(release);
  const pinnedAway = isAborting(release) && !backends && services.length > 0;
  return wasSteered(release) || (pinnedAway && (shifted !== undefined || canaryServes(release, observed)));
}
