// Where a target's own pods are replaced, neither version has room for all the traffic. So a route follows the pods.
import { act, type Decision, type WaitReason } from "../model/decision.ts";
import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import {
  claimOf,
  currentStep,
  exposureOf,
  isAborting,
  isInPlace,
  isPromoting,
  type Release,
  templatesOf,
  withStatus,
} from "../model/release.ts";
import { NO_SPLIT } from "../model/router.ts";
import { driverOf, sidesOf } from "../targets/index.ts";
import { presentPin } from "../traffic/pins.ts";
import { routedShare } from "../traffic/routes.ts";
import { canaryServes } from "./readiness.ts";

/** The state that a stage wants, as far as the pods of each version can carry it. */
export function followingPods(release: Release, observed: Observed, desired: DesiredState): DesiredState {
  const { inPlace } = driverOf(release).pods ?? {};
  const { backends, marked } = claimOf(release);
  if (!inPlace || !backends || !marked) return desired;
  const { stable, canary, total } = sidesOf(release, observed);
  if (!stable || !canary || !total) return desired;
  // With no pin and no split, the Service itself shares the requests out by pod count.
  const byPods: DesiredState = { ...desired, pin: "open", split: NO_SPLIT };
  const serves = canaryServes(release, observed);

  if (isAborting(release)) {
    if (release.status.stage !== "revert") return desired;
    if (presentPin(release, observed) !== "stable" || stable.ready === 0) return byPods;
    // The canary keeps the share of the pods that it will have after the next eviction.
    const staying = serves ? canary.ready - 1 : 0;
    const weight = Math.min(routedShare(observed, backends), (100 * staying) / (stable.ready + staying));
    return { ...desired, pin: "stable", split: { ...NO_SPLIT, weight: Math.floor(weight) } };
  }

  const fate = inPlace.stablePods(release, observed);
  if (fate === "returning") return byPods;
  const losesLast = stable.ready <= (fate === "leaving" ? 1 : 0) && (fate === "leaving" || canary.ready > 0);
  const pin = losesLast ? "open" : "stable";
  if (typeof desired.split !== "object" || !serves) return { ...desired, pin };
  const growing = currentStep(release)?.kind === "expose" && release.status.pauseConditions.length === 0;
  const aim = isPromoting(release) ? 100 : growing ? exposureOf(release, release.status.step).weight : 0;
  const weight = Math.max(desired.split.weight, Math.min(aim, Math.floor((100 * canary.available) / total)));
  return { ...desired, pin, split: { ...desired.split, weight } };
}

/** A Service that is pinned to stable then reaches nothing, so it is unpinned before a route sends it more. */
export function hasNoStablePod(release: Release, observed: Observed): boolean {
  return isInPlace(release.status.claim) && sidesOf(release, observed).stable?.ready === 0;
}

export function replacementWait(release: Release, observed: Observed): WaitReason | undefined {
  return driverOf(release).pods?.inPlace?.replacementWait(release, observed);
}

/** The new version may get its revision only with the first step that wants a pod of it. */
export function withCanaryRevision(release: Release, observed: Observed): Release {
  const { pods } = driverOf(release);
  const claim = claimOf(release);
  if (!pods?.inPlace || claim.canaryHash || !observed.target) return release;
  return withStatus(release, { claim: { ...claim, ...pods.identifyCanary(release, observed) } });
}

/** An abort may have to write stable's template, so someone's edit is recorded a turn before, and put back afterwards. */
export function keepOutsideEdit(release: Release, observed: Observed): Decision | undefined {
  const edited = driverOf(release).pods?.inPlace?.outsideEdit(release, observed);
  return edited && act(withStatus(release, { templates: { ...templatesOf(release), edited: { ...edited } } }), []);
}
