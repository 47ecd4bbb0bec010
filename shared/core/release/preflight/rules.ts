import { badField } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import { targetKind } from "../../model/release.ts";
import { checkWindows } from "../../model/windows.ts";

const POD_SETTINGS = [
  "service",
  "alsoPin",
  "canaryMetadata",
  "minCanaryReplicas",
  "readinessTolerance",
  "keepCanary",
  "allowOverlap",
] as const;

const ROUTED_STEPS = ["setCanaryScale", "setHeaderRoute", "setMirrorRoute"] as const;

/** Refuses settings that cannot work together. It needs no cluster, but the policy's settings must be in. */
export function checkSpec(spec: ReleaseSpec): void {
  checkWindows(spec.windows, ["spec", "windows"]);
  if (targetKind(spec) === "Service") checkServiceTarget(spec);
  if (spec.strategy?.blueGreen && spec.router) {
    throw badField("spec.router", "blue-green switches the Service's selector and uses no router; remove it");
  }
  const headerRoutes = new Set<string>();
  for (const [index, step] of (spec.strategy?.canary?.steps ?? []).entries()) {
    const path = ["spec", "strategy", "canary", "steps", index];
    const routed = ROUTED_STEPS.find((name) => step[name]);
    if (routed && !spec.router) throw badField([...path, routed], "needs a router; set spec.router or remove the step");
    if (step.setCanaryScale && targetKind(spec) === "Service") {
      throw badField([...path, "setCanaryScale"], "a Service target has no pods to scale; remove the step");
    }
    const { name, match } = step.setHeaderRoute ?? {};
    if (name && match) headerRoutes.add(name);
    if (name && !match && !headerRoutes.delete(name)) {
      throw badField([...path, "setHeaderRoute"], `no earlier step sets the header route "${name}"; give it a match`);
    }
  }
}

function checkServiceTarget(spec: ReleaseSpec): void {
  const misplaced = POD_SETTINGS.find((name) => spec[name] !== undefined);
  if (misplaced)
    throw badField(["spec", misplaced], "is about pods, which a Service target does not manage; remove it");
  if (spec.change?.images) throw badField("spec.change.images", "a Service has no images; use change.patch");
  if (spec.strategy?.blueGreen) throw badField("spec.strategy.blueGreen", "a Service target takes a canary strategy");
  if (!spec.router) throw badField("spec.router", "is required for a Service target, to split between its copies");
}
