import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, exposureOf, isInPlace, type Release } from "../model/release.ts";
import { NO_SPLIT } from "../model/router.ts";
import { isRouted } from "../model/settings.ts";
import { canarySize } from "../model/sizing.ts";
import { isPromotionHold, splitOf, stepsOf } from "../model/steps.ts";
import { driverOf } from "../targets/index.ts";
import { pinFor } from "../traffic/pins.ts";
import { fullSize } from "./autoscaling.ts";
import { canaryReplicas, canaryServes, isEmptying } from "./readiness.ts";

export function sizeAt(release: Release, observed: Observed, step: number | undefined): number {
  const exposure = exposureOf(release, step);
  return canarySize(release.spec, exposure, fullSize(release, observed, exposure), isInPlace(release.status.claim));
}

/** Whether the current step moves traffic by a route or a selector, and not by pods alone. */
export function steersTraffic(release: Release): boolean {
  const { step = 0 } = release.status;
  const repinned = pinFor(release, exposureOf(release, step - 1)) !== pinFor(release, exposureOf(release, step));
  return isRouted(release.spec) || (repinned && claimOf(release).services.length > 0);
}

/** Whether a route or a pin has sent traffic to the canary. That may have ended only just now, whichever step it was. */
export function wasSteered(release: Release): boolean {
  const { shifted } = release.status;
  const { backends, services } = claimOf(release);
  if (backends) return shifted !== undefined;
  const taken = stepsOf(release.spec).slice(0, (shifted ?? -1) + 1);
  return services.length > 0 && taken.some((_, step) => pinFor(release, exposureOf(release, step)) === "canary");
}

/**
 * The state that the steps want. A canary with no ready pod gets no traffic, whatever the step says. While traffic is
 * `moving`, the canary keeps the size of the step before: it grows before its traffic does, and shrinks only after.
 */
export function desiredForStep(release: Release, observed: Observed, moving: boolean): DesiredState {
  const exposure = exposureOf(release, release.status.shifted);
  const replicas = stepSize(release, observed, moving);
  const serves = canaryServes(release, observed) && (replicas > 0 || !driverOf(release).pods);
  const pin = pinFor(release, exposure);
  const fallback = release.spec.strategy?.blueGreen ? "stable" : "open";
  return {
    split: serves ? splitOf(exposure) : NO_SPLIT,
    pin: pin === "canary" && !serves ? fallback : pin,
    preview: serves ? "canary" : "open",
    replicas,
    canaryService: "follow",
  };
}

function stepSize(release: Release, observed: Observed, moving: boolean): number {
  const { step, shifted, orders } = release.status;
  // Pods that are on their way out must not be taken for the new ones.
  if (step === undefined || isEmptying(release, observed)) return 0;
  // Steps that were skipped on the way to the hold moved no traffic, so their sizes do not count.
  if (orders.full && isPromotionHold(stepsOf(release.spec)[step])) {
    return Math.max(canaryReplicas(release, observed), sizeAt(release, observed, shifted));
  }
  return Math.max(sizeAt(release, observed, step), moving ? sizeAt(release, observed, step - 1) : 0);
}
