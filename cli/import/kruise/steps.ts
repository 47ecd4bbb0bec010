import { percent } from "../../../shared/contract/fields.ts";
import type { TargetKind } from "../../../shared/contract/release-spec.ts";
import type { CanaryScale, CanaryStep } from "../../../shared/contract/strategy.ts";
import type { Field } from "../field.ts";
import { goDuration, headerMatch, INEXACT_MATCH, NO_DAEMON_SET_ROUTER, NO_ROUTER, whole } from "../values.ts";

export interface Setting {
  /** `traffic` in v1beta1, `weight` in v1alpha1. */
  readonly trafficKey: string;
  /** Whether Kruise had a router, and whether Baton has. */
  readonly wasRouted: boolean;
  readonly routed: boolean;
  readonly kind: TargetKind;
  /** The target's pods, if the file tells. */
  readonly size: number | undefined;
}

interface DeploymentSetting extends Setting {
  /** Whether new pods were added to stable's, as opposed to replacing them. */
  readonly beside: boolean;
  /** Kruise's canary strategy does not wait at a last step that has all pods. */
  readonly skipsLastPause: boolean;
}

/** A Kruise step sets pods and traffic and then pauses, so it becomes several of Baton's. */
export function stepsOf(list: Field, setting: DeploymentSetting): CanaryStep[] {
  const steps: CanaryStep[] = [];
  const all = list.items();
  let earlier: CanaryStep[] = [];
  let scaled = false;
  for (const [index, step] of all.entries()) {
    const scale = scaleOf(step.at("replicas"));
    const routes = headerSteps(step.at("matches"), index, setting);
    if (setting.routed && (scale || scaled)) steps.push({ setCanaryScale: scale ?? { matchTrafficWeight: true } });
    scaled = scale !== undefined;
    steps.push(...removalsOf(earlier), ...routes);
    earlier = routes;
    const setWeight = weightOf(step, scale, setting);
    if (setWeight !== undefined) steps.push({ setWeight });
    const hasAllPods = (scale ? scale.weight : setWeight) === 100;
    steps.push(...pauseOf(step, index === all.length - 1 && hasAllPods && setting.skipsLastPause));
  }
  return steps;
}

export function pauseOf(step: Field, skipped: boolean): CanaryStep[] {
  const duration = step.at("pause", "duration").read(goDuration);
  return duration === "0s" || skipped ? [] : [{ pause: { duration } }];
}

/** A step's header routes end with it. */
export function removalsOf(routes: readonly CanaryStep[]): CanaryStep[] {
  return routes.flatMap(({ setHeaderRoute }) =>
    setHeaderRoute ? { setHeaderRoute: { name: setHeaderRoute.name } } : [],
  );
}

export function scaleOf(replicas: Field): CanaryScale | undefined {
  if (!replicas.present) return undefined;
  if (String(replicas.value).endsWith("%")) return { weight: replicas.need(percent) };
  const count = replicas.need(whole);
  return count > 0 ? { replicas: count } : { weight: 0 };
}

function weightOf(step: Field, scale: CanaryScale | undefined, setting: DeploymentSetting): number | undefined {
  const field = step.at(setting.trafficKey);
  const traffic = field.read(percent);
  if (step.at("matches").items().length > 0) {
    field.waive("matches take its place, as in Kruise");
    return 0;
  }
  if (traffic !== undefined && (setting.wasRouted || !scale)) {
    if (scale && !setting.routed) step.at("replicas").note("without a router, the weight sizes the canary");
    return traffic;
  }
  if (!scale) throw step.invalid(`needs replicas, ${setting.trafficKey} or matches`);
  field.waive("has no effect without trafficRoutings, so replicas gives the weight");
  return shareOf(step.at("replicas"), scale, setting);
}

/** The share of traffic that so many pods got, rounded down. */
function shareOf(
  field: Field,
  { replicas = 0, weight }: CanaryScale,
  { size, beside }: DeploymentSetting,
): number | undefined {
  const ofStable = weight ?? (size ? Math.min(100, (100 * replicas) / size) : undefined);
  if (ofStable === undefined) {
    return field.refuse(
      "a pod count needs the Deployment's replicas to become a weight; add it to the file, or give a percentage",
    );
  }
  field.note(
    `became the share of traffic that these pods had ${beside ? "beside" : "among"} stable's${size ? `, at ${size} replicas` : ""}`,
  );
  const share = beside ? (100 * ofStable) / (100 + ofStable) : ofStable;
  return share > 0 ? Math.max(1, Math.floor(share)) : 0;
}

export function headerSteps(matches: Field, step: number, { routed, kind }: Setting): CanaryStep[] {
  return matches.items().flatMap((match, index) => {
    const [header, second] = match.at("headers").items();
    if (!routed) return match.refuse(kind === "DaemonSet" ? NO_DAEMON_SET_ROUTER : NO_ROUTER) ?? [];
    if (!header || second || match.entries().length > 1 || header.at("type").text("Exact") !== "Exact") {
      return match.refuse(INEXACT_MATCH) ?? [];
    }
    const name = `step-${step + 1}-match-${index + 1}`;
    return { setHeaderRoute: { name, match: headerMatch(header.at("name").text(), header.at("value")) } };
  });
}
