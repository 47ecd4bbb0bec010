// The steps of a StatefulSet or DaemonSet. Kruise sets its pods and its traffic apart, and Baton's one weight is both.
import { percent } from "../../../shared/contract/fields.ts";
import type { CanaryScale, CanaryStep } from "../../../shared/contract/strategy.ts";
import type { Field } from "../field.ts";
import { headerSteps, pauseOf, removalsOf, type Setting, scaleOf } from "./steps.ts";

export function batchesOf(list: Field, setting: Setting): CanaryStep[] {
  const steps: CanaryStep[] = [];
  const all = list.items();
  let earlier: CanaryStep[] = [];
  let reached = 0;
  for (const [index, step] of all.entries()) {
    const scale = scaleOf(step.at("replicas"));
    const routes = headerSteps(step.at("matches"), index, setting);
    steps.push(...removalsOf(earlier), ...routes);
    earlier = routes;
    const weight = weightOf(step, scale, setting);
    if (weight !== undefined && weight < reached)
      step.note(`a ${setting.kind}'s weight never falls, so a step that would lower it keeps the one before`);
    if (weight !== undefined && weight > reached) steps.push({ setWeight: weight });
    reached = Math.max(reached, weight ?? 0);
    steps.push(...pauseOf(step, index === all.length - 1 && (scale ? scale.weight : weight) === 100));
  }
  return steps;
}

/** The smaller of the two shares, so that the new version gets no more pods and no more traffic than it did. */
function weightOf(step: Field, scale: CanaryScale | undefined, setting: Setting): number | undefined {
  const field = step.at(setting.trafficKey);
  const traffic = field.read(percent);
  if (step.at("matches").items().length > 0) {
    field.waive("matches take its place, as in Kruise");
    if (setting.routed) step.at("matches").note("a header route gets the pods of the steps before it, or else one");
    return 0;
  }
  if (!scale && traffic === undefined) throw step.invalid(`needs replicas, ${setting.trafficKey} or matches`);
  if (!scale) return traffic;
  const pods = scale.weight ?? shareOf(step.at("replicas"), scale.replicas ?? 0, setting);
  if (!setting.routed) field.waive("has no effect without a router, so replicas gives the weight");
  if (!setting.routed || traffic === undefined || pods === undefined) return pods;
  if (traffic !== pods)
    field.note("one weight sets both the pods and the traffic, and is the smaller of the two shares");
  return Math.min(traffic, pods);
}

/** Rounded down, as Baton rounds the pods up again. */
function shareOf(field: Field, pods: number, { kind, size }: Setting): number | undefined {
  if (size) {
    field.note(`a pod count became its share of ${size} pods, and grows with the ${kind}`);
    return Math.max(1, Math.min(100, Math.floor((100 * pods) / size)));
  }
  if (pods === 1) {
    field.note("one pod became a weight of 1, which is one pod in each hundred or part of one");
    return 1;
  }
  const source = kind === "DaemonSet" ? "the DaemonSet as kubectl get prints it" : `the ${kind} with its replicas`;
  return field.refuse(`a pod count needs the number of pods to become a weight; add ${source}, or give a percentage`);
}
