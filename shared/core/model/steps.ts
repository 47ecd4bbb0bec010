import type { Analysis, Gate } from "../../contract/analysis.ts";
import { formatDuration, millis, SECOND } from "../../contract/duration.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { PauseReason } from "../../contract/release-status.ts";
import type { BlueGreen, CanaryScale, CanaryStep, RequestMatch } from "../../contract/strategy.ts";
import { strategyOf } from "./analyses.ts";
import type { Split } from "./router.ts";
import { feedsCanary } from "./router.ts";
import { isRouted } from "./settings.ts";

/** How much of the new version is in play after some step. */
export interface Exposure {
  readonly weight: number;
  readonly scale?: CanaryScale;
  readonly headerRoutes: Readonly<Record<string, RequestMatch | undefined>>;
  readonly mirror: number;
}

/** Both strategies compile to these, so one machine runs them. `status.step` is an index into the list. */
export type Step =
  | { readonly kind: "expose"; readonly description: string; readonly change: Partial<Exposure> }
  | { readonly kind: "analysis"; readonly description: string; readonly analysis: Analysis }
  | { readonly kind: "gate"; readonly description: string; readonly gate: Gate }
  | { readonly kind: "pause"; readonly description: string; readonly reason?: PauseReason; readonly duration?: number };

const NOTHING: Exposure = { weight: 0, headerRoutes: {}, mirror: 0 };

const PROMOTION_HOLD: Step = { kind: "pause", description: "hold before promotion", reason: "PromotionHold" };

export function stepsOf(spec: ReleaseSpec): readonly Step[] {
  const { canary, blueGreen } = strategyOf(spec) ?? {};
  const steps = blueGreen ? blueGreenSteps(blueGreen) : (canary?.steps ?? []).map(canaryStep);
  return spec.holdBeforePromotion ? [...steps, PROMOTION_HOLD] : steps;
}

export function isPromotionHold(step: Step | undefined): boolean {
  return step === PROMOTION_HOLD;
}

/** The exposure once the step at `index` is done. Before the first step there is none. */
export function exposureAt(steps: readonly Step[], index: number | undefined): Exposure {
  let exposure = NOTHING;
  for (const step of steps.slice(0, (index ?? -1) + 1)) {
    if (step.kind !== "expose") continue;
    const headerRoutes = { ...exposure.headerRoutes, ...step.change.headerRoutes };
    exposure = { ...exposure, ...step.change, headerRoutes };
  }
  return exposure;
}

export function splitOf({ weight, headerRoutes, mirror }: Exposure): Split {
  return { weight, mirror, matches: Object.values(headerRoutes).filter((match) => match !== undefined) };
}

export function carriesTraffic(exposure: Exposure): boolean {
  return feedsCanary(splitOf(exposure));
}

function expose(description: string, change: Partial<Exposure>): Step {
  return { kind: "expose", description, change };
}

function pause(reason: PauseReason, duration: number | undefined): Step {
  const description = duration === undefined ? "pause until promoted" : `pause ${formatDuration(duration)}`;
  return { kind: "pause", description, reason, duration };
}

function analyse(analysis: Analysis): Step {
  const names = [...(analysis.metrics ?? []), ...(analysis.templates ?? [])].map(({ name }) => name);
  return { kind: "analysis", description: `analyse ${names.join(", ")}`, analysis };
}

function canaryStep(step: CanaryStep): Step {
  const { setWeight, setCanaryScale, setHeaderRoute, setMirrorRoute, analysis, gate } = step;
  if (analysis) return analyse(analysis);
  if (gate) return { kind: "gate", description: `ask gate ${gate.hook}`, gate };
  if (setWeight !== undefined) return expose(`set weight ${setWeight}%`, { weight: setWeight });
  if (setCanaryScale) return expose(`scale canary ${describeScale(setCanaryScale)}`, { scale: setCanaryScale });
  if (setMirrorRoute) return expose(`mirror ${setMirrorRoute.percent}%`, { mirror: setMirrorRoute.percent });
  if (setHeaderRoute) {
    const { name, match } = setHeaderRoute;
    return expose(`${match ? "set" : "remove"} header route ${name}`, { headerRoutes: { [name]: match } });
  }
  return pause("CanaryPauseStep", step.pause?.duration === undefined ? undefined : millis(step.pause.duration));
}

function describeScale({ replicas, weight }: CanaryScale): string {
  if (replicas !== undefined) return `to ${replicas}`;
  return weight === undefined ? "with its weight" : `to ${weight}% of stable`;
}

/** Scaling up is a step of its own after the pause, so a Release that has passed it never pauses again. */
function blueGreenSteps(settings: BlueGreen): Step[] {
  const { previewReplicaCount, autoPromotionEnabled = true, autoPromotionSeconds = 0 } = settings;
  const delay = (settings.scaleDownDelaySeconds ?? 30) * SECOND;
  const fullSize = { weight: 100 };
  const steps: (Step | false)[] = [
    expose("start the preview", { scale: previewReplicaCount ? { replicas: previewReplicaCount } : fullSize }),
    settings.prePromotionAnalysis !== undefined && analyse(settings.prePromotionAnalysis),
    !autoPromotionEnabled && pause("BlueGreenPause", undefined),
    autoPromotionEnabled && autoPromotionSeconds > 0 && pause("BlueGreenPause", autoPromotionSeconds * SECOND),
    previewReplicaCount !== undefined && expose("scale to full size", { scale: fullSize }),
    expose("switch the Service", { weight: 100 }),
    settings.postPromotionAnalysis !== undefined && analyse(settings.postPromotionAnalysis),
    delay > 0 && { kind: "pause", description: `keep the old pods ${formatDuration(delay)}`, duration: delay },
  ];
  return steps.filter((step) => step !== false);
}

/** Whether the Release cannot do without pinning a Service. Otherwise a pin only makes an abort quicker. */
export function needsPin({ spec }: { readonly spec: ReleaseSpec }): boolean {
  const steps = stepsOf(spec);
  return isRouted(spec) || steps.some((_, index) => exposureAt(steps, index).weight === 100);
}
