// What the files tell of a policy's target, if they hold it.
import type { TargetRef } from "../../shared/contract/release-spec.ts";
import { targetKind } from "../../shared/core/model/release.ts";
import type { Conversion } from "./conversion.ts";
import { childOf, type Manifest } from "./manifests.ts";

export function fieldOfTarget(conversion: Conversion, target: TargetRef, ...path: string[]): unknown {
  return childOf(conversion.find(targetKind({ target }), target.name)?.value, ...path);
}

/** Only a DaemonSet's status, as `kubectl get` prints it, says how many pods it has. */
export function sizeOf(conversion: Conversion, target: TargetRef): number | undefined {
  const path = target.kind === "DaemonSet" ? ["status", "desiredNumberScheduled"] : ["spec", "replicas"];
  return Number(fieldOfTarget(conversion, target, ...path)) || undefined;
}

/** Reports what a Release of this DaemonSet would be refused for. */
export function checkDaemonSet(conversion: Conversion, target: TargetRef): void {
  const strategy = fieldOfTarget(conversion, target, "spec", "updateStrategy");
  const limit = String(childOf(strategy, "rollingUpdate", "maxUnavailable"));
  if (childOf(strategy, "type") === "OnDelete" || Number.parseInt(limit, 10) !== 0) return;
  const problem =
    "Baton stops a node's old pod before its new one starts; set maxUnavailable to 1 or more, and maxSurge to 0";
  const manifest = conversion.find("DaemonSet", target.name) as Manifest;
  conversion.findings.gaps.add(
    manifest.describe(["spec", "updateStrategy", "rollingUpdate", "maxUnavailable"], problem),
  );
}
