import { badField } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import { isRouted, routeRefs } from "../../model/settings.ts";
import { checkWindows } from "../../model/windows.ts";
import { driverOf } from "../../targets/index.ts";
import { plannedSplits } from "../../traffic/splits.ts";

const ROUTED_STEPS = ["setCanaryScale", "setHeaderRoute", "setMirrorRoute"] as const;

/** Refuses settings that cannot work together. It needs no cluster, but the policy's settings must be in. */
export function checkSpec(spec: ReleaseSpec): void {
  checkWindows(spec.windows, ["spec", "windows"]);
  driverOf({ spec }).checkSpec?.(spec);
  if (spec.strategy?.blueGreen && isRouted(spec)) {
    throw badField(
      spec.routers ? "spec.routers" : "spec.router",
      "blue-green switches the Service's selector and uses no router; remove it",
    );
  }
  checkRouters(spec);
  checkStickiness(spec);
  const headerRoutes = new Set<string>();
  for (const [index, step] of (spec.strategy?.canary?.steps ?? []).entries()) {
    const path = ["spec", "strategy", "canary", "steps", index];
    const routed = ROUTED_STEPS.find((name) => step[name]);
    if (routed && !isRouted(spec))
      throw badField([...path, routed], "needs a router; set spec.router or remove the step");
    const { name, match } = step.setHeaderRoute ?? {};
    if (name && match) headerRoutes.add(name);
    if (name && !match && !headerRoutes.delete(name)) {
      throw badField([...path, "setHeaderRoute"], `no earlier step sets the header route "${name}"; give it a match`);
    }
  }
}

function checkRouters(spec: ReleaseSpec): void {
  if (spec.router && spec.routers)
    throw badField("spec.router", "cannot stand beside spec.routers; move it into that list");
  const refs = routeRefs(spec, "");
  const keys = refs.map(({ router, namespace, name }) => [router, namespace, name].join());
  const twice = refs.find((_, index) => keys.indexOf(keys[index] ?? "") < index);
  if (twice) throw badField(twice.path, "is listed twice; remove one");
  const odd = refs.find(({ destinationRule }) => destinationRule !== refs[0]?.destinationRule);
  if (!odd) return;
  const why =
    "a split by subset keeps both versions behind the Service, which any other route would then reach by pod count";
  throw badField(odd.path, `${why}; give every route the same destinationRule, or none`);
}

function checkStickiness(spec: ReleaseSpec): void {
  if (!spec.stickiness) return;
  if (!isRouted(spec)) throw badField("spec.stickiness", "needs a router; set spec.router or remove it");
  const weights = plannedSplits(spec).map(({ weight }) => weight);
  const lowering = weights.findIndex((weight, index) => weight < (weights[index - 1] ?? 0));
  if (lowering < 0) return;
  const why = "lowers the weight, but with stickiness the canary would keep its users and lose its pods";
  throw badField(["spec", "strategy", "canary", "steps", lowering], `${why}; remove the step or spec.stickiness`);
}
