import { type Instant, instant } from "../kubernetes/time.ts";
import { type Observed, stableSize } from "../model/observed.ts";
import { claimOf, type Release, targetKind } from "../model/release.ts";
import { NO_SPLIT } from "../model/router.ts";
import { drainTime } from "../model/settings.ts";
import { canarySize } from "../model/sizing.ts";
import { type Exposure, exposureAt, isPromotionHold, splitOf, stepsOf } from "../model/steps.ts";
import type { DesiredState, Pin } from "../traffic/converge.ts";
import { canaryServes, isEmptying } from "../traffic/readiness.ts";

export function exposureOf({ spec }: Release, step: number | undefined): Exposure {
  return exposureAt(stepsOf(spec), step);
}

/** Which pods the user's Service selects at this exposure. */
export function pinFor({ spec }: Release, { weight }: Exposure): Pin {
  if (spec.router) return "stable";
  if (weight === 100) return "canary";
  return spec.strategy?.blueGreen ? "stable" : "open";
}

export function sizeAt(release: Release, observed: Observed, step: number | undefined): number {
  return canarySize(release.spec, exposureOf(release, step), stableSize(observed));
}

/** Whether the current step moves traffic by a route or a selector, and not by pods alone. */
export function steersTraffic(release: Release): boolean {
  const { step = 0 } = release.status;
  const repinned = pinFor(release, exposureOf(release, step - 1)) !== pinFor(release, exposureOf(release, step));
  return release.spec.router !== undefined || (repinned && claimOf(release).services.length > 0);
}

/** Whether a route or a pin has sent traffic to the canary. That may have ended only just now, whichever step it was. */
export function wasSteered(release: Release): boolean {
  const { shifted } = release.status;
  const { backends, services } = claimOf(release);
  if (backends) return shifted !== undefined;
  const taken = stepsOf(release.spec).slice(0, (shifted ?? -1) + 1);
  return services.length > 0 && taken.some((_, step) => pinFor(release, exposureOf(release, step)) === "canary");
}

/** When pods that the current step has no more use for may go. */
export function shrinkAt(release: Release): Instant {
  return instant(release.status.stageSince) + (wasSteered(release) ? drainTime(release.spec) : 0);
}

/** The layout in force during the steps. A canary with no ready pod gets no traffic, whatever the step says. */
export function desiredForStep(release: Release, observed: Observed, now: Instant): DesiredState {
  const exposure = exposureOf(release, release.status.shifted);
  const replicas = stepSize(release, observed, now);
  const serves = canaryServes(release, observed) && (replicas > 0 || targetKind(release.spec) === "Service");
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

/** The canary grows before its traffic does, and shrinks only after its traffic has left. */
function stepSize(release: Release, observed: Observed, now: Instant): number {
  const { stage, step, shifted, orders } = release.status;
  // Pods that are on their way out must not be taken for the new ones.
  if (step === undefined || isEmptying(observed)) return 0;
  // Steps that were skipped on the way to the hold moved no traffic, so their sizes do not count.
  if (orders.full && isPromotionHold(stepsOf(release.spec)[step])) {
    return Math.max(observed.canary?.spec.replicas ?? 0, sizeAt(release, observed, shifted));
  }
  const moving = stage === "scale" || stage === "shift" || (stage === "shrink" && now < shrinkAt(release));
  return Math.max(sizeAt(release, observed, step), moving ? sizeAt(release, observed, step - 1) : 0);
}
