import { type Instant, instant } from "../../kubernetes/time.ts";
import { act, after, type Decision, type Effect, enter, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, isAborting, type Release } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { drainTime } from "../../model/settings.ts";
import { type Edit, effectsOf } from "../../ownership/edits.ts";
import { targetOf } from "../../targets/index.ts";
import { converge, type DesiredState, UNCHANGED } from "../../traffic/converge.ts";
import { canaryServes, pinWait, routeWait } from "../../traffic/readiness.ts";
import { isOverdue, waitOrStall } from "../deadline.ts";
import { wasSteered } from "../desired-state.ts";
import { targetLoss } from "../interruptions.ts";

/** Traffic may be pinned to stable only while the target is held on it. */
function pinsToStable(release: Release, observed: Observed): boolean {
  return isAborting(release) && !targetLoss(release, observed) && targetOf(release).isIntact(release, observed);
}

export function targetEdits(release: Release, observed: Observed): Edit[] {
  if (!observed.target) return [];
  const target = targetOf(release);
  if (pinsToStable(release, observed)) return target.hold(release, observed);
  return isAborting(release) ? target.giveBack(release, observed) : [];
}

/** Keeps traffic off the canary. The route goes first, since it is what an abort is in a hurry for. */
export function withdrawal(release: Release, observed: Observed, split: DesiredState["split"]): Effect[] {
  const pin = pinsToStable(release, observed) ? "stable" : "open";
  const desired: DesiredState = { ...UNCHANGED, split, pin, preview: pin };
  return effectsOf([...converge(release, observed, desired), ...targetEdits(release, observed)]);
}

export function withdraw(release: Release, observed: Observed, now: Instant): Decision {
  const effects = withdrawal(release, observed, NO_SPLIT);
  if (effects.length > 0) return act(release, effects);
  return after(
    pinsToStable(release, observed) ? targetOf(release).clearRevisions(release, observed) : [],
    awaitWithdrawal(release, observed, now),
  );
}

function awaitWithdrawal(release: Release, observed: Observed, now: Instant): Decision {
  if (!needsDrain(release, observed)) return enter(release, "remove", "Removing the canary.", now);
  const lag =
    routeWait(observed) ?? (pinsToStable(release, observed) ? pinWait(release, observed, "stable") : undefined);
  if (lag && !isOverdue(release, now)) return waitOrStall(release, lag, now);
  return enter(release, "drain", "Traffic has left the canary. Draining.", now);
}

/** Whether traffic was steered away from the canary. Pods that were only ever part of a Service just terminate. */
function needsDrain(release: Release, observed: Observed): boolean {
  const { backends, services } = claimOf(release);
  const { shifted, step } = release.status;
  if (observed.namespaceTerminating || step === undefined) return false;
  const pinnedAway = isAborting(release) && !backends && services.length > 0;
  return wasSteered(release) || (pinnedAway && (shifted !== undefined || canaryServes(release, observed)));
}

export function drain(release: Release, observed: Observed, now: Instant): Decision {
  const effects = withdrawal(release, observed, NO_SPLIT);
  // Someone undid the withdrawal, so requests may have reached the canary again.
  if (effects.length > 0) return after(effects, enter(release, "withdraw", release.status.message, now));
  const end = instant(release.status.stageSince) + drainTime(release.spec);
  if (now < end && !observed.namespaceTerminating) return wait(release, release.status.message, end);
  return enter(release, "remove", "Removing the canary.", now);
}
