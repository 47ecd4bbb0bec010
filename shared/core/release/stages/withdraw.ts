import { type Instant, instant } from "../../kubernetes/time.ts";
import { act, after, type Decision, type Effect, enter, wait } from "../../model/decision.ts";
import type { World } from "../../model/observed.ts";
import { claimOf, isAborting, type Release } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { drainTime } from "../../model/settings.ts";
import { type Edit, effectsOf } from "../../ownership/edits.ts";
import { targetOf } from "../../targets/index.ts";
import { converge, type Layout, UNCHANGED } from "../../traffic/converge.ts";
import { canaryServes, pinLag, routeLag } from "../../traffic/readiness.ts";
import { isOverdue, linger } from "../deadline.ts";
import { wasSteered } from "../desired-state.ts";
import { targetLoss } from "../interruptions.ts";

/** Traffic may be pinned to stable only while the target is held on it. */
function pinsToStable(release: Release, world: World): boolean {
  return isAborting(release) && !targetLoss(release, world) && targetOf(release).isIntact(release, world);
}

export function targetEdits(release: Release, world: World): Edit[] {
  if (!world.target) return [];
  const target = targetOf(release);
  if (pinsToStable(release, world)) return target.hold(release, world);
  return isAborting(release) ? target.giveBack(release, world) : [];
}

/** Keeps traffic off the canary. The route goes first, since it is what an abort is in a hurry for. */
export function withdrawal(release: Release, world: World, split: Layout["split"]): Effect[] {
  const pin = pinsToStable(release, world) ? "stable" : "open";
  const layout: Layout = { ...UNCHANGED, split, pin, preview: pin };
  return effectsOf([...converge(release, world, layout), ...targetEdits(release, world)]);
}

export function withdraw(release: Release, world: World, now: Instant): Decision {
  const effects = withdrawal(release, world, NO_SPLIT);
  if (effects.length > 0) return act(release, effects);
  return after(
    pinsToStable(release, world) ? targetOf(release).clearRevisions(release, world) : [],
    awaitWithdrawal(release, world, now),
  );
}

function awaitWithdrawal(release: Release, world: World, now: Instant): Decision {
  if (!needsDrain(release, world)) return enter(release, "remove", "Removing the canary.", now);
  const lag = routeLag(world) ?? (pinsToStable(release, world) ? pinLag(release, world, "stable") : undefined);
  if (lag && !isOverdue(release, now)) return linger(release, lag, now);
  return enter(release, "drain", "Traffic has left the canary. Draining.", now);
}

/** Whether traffic was steered away from the canary. Pods that were only ever part of a Service just terminate. */
function needsDrain(release: Release, world: World): boolean {
  const { backends, services } = claimOf(release);
  const { shifted, step } = release.status;
  if (world.namespaceTerminating || step === undefined) return false;
  const pinnedAway = isAborting(release) && !backends && services.length > 0;
  return wasSteered(release) || (pinnedAway && (shifted !== undefined || canaryServes(release, world)));
}

export function drain(release: Release, world: World, now: Instant): Decision {
  const effects = withdrawal(release, world, NO_SPLIT);
  // Someone undid the withdrawal, so requests may have reached the canary again.
  if (effects.length > 0) return after(effects, enter(release, "withdraw", release.status.message, now));
  const end = instant(release.status.stageSince) + drainTime(release.spec);
  if (now < end && !world.namespaceTerminating) return wait(release, release.status.message, end);
  return enter(release, "remove", "Removing the canary.", now);
}
