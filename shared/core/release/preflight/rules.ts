import { badField } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import { checkWindows } from "../../model/windows.ts";
import { driverOf } from "../../targets/index.ts";

const ROUTED_STEPS = ["setCanaryScale", "setHeaderRoute", "setMirrorRoute"] as const;

/** Refuses settings that cannot work together. It needs no cluster, but the policy's settings must be in. */
export function checkSpec(spec: ReleaseSpec): void {
  checkWindows(spec.windows, ["spec", "windows"]);
  driverOf({ spec }).checkSpec?.(spec);
  if (spec.strategy?.blueGreen && spec.router) {
    throw badField("spec.router", "blue-green switches the Service's selector and uses no router; remove it");
  }
  const headerRoutes = new Set<string>();
  for (const [index, step] of (spec.strategy?.canary?.steps ?? []).entries()) {
    const path = ["spec", "strategy", "canary", "steps", index];
    const routed = ROUTED_STEPS.find((name) => step[name]);
    if (routed && !spec.router) throw badField([...path, routed], "needs a router; set spec.router or remove the step");
    const { name, match } = step.setHeaderRoute ?? {};
    if (name && match) headerRoutes.add(name);
    if (name && !match && !headerRoutes.delete(name)) {
      throw badField([...path, "setHeaderRoute"], `no earlier step sets the header route "${name}"; give it a match`);
    }
  }
}
