import type { TargetKind } from "../../contract/release-spec.ts";
import { KINDS } from "../kubernetes/kinds.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import type { Observed, Sides } from "../model/observed.ts";
import { type Release, type Targeting, targetKind } from "../model/release.ts";
import { managesField } from "../ownership/marks.ts";
import { daemonSetDriver } from "./daemon-set/index.ts";
import { deploymentDriver } from "./deployment/index.ts";
import type { TargetDriver } from "./driver.ts";
import { serviceDriver } from "./service/index.ts";
import { statefulSetDriver } from "./stateful-set/index.ts";

export const TARGETS: Readonly<Record<TargetKind, TargetDriver>> = {
  Deployment: deploymentDriver,
  StatefulSet: statefulSetDriver,
  DaemonSet: daemonSetDriver,
  Service: serviceDriver,
};

/** The driver of a Release's, a policy's or a request's target. */
export function driverOf({ spec }: Pick<Targeting, "spec">): TargetDriver {
  return TARGETS[targetKind(spec)];
}

/** The driver of an object in the cluster, which must be of a kind that has one. */
export function driverFor({ kind }: KubeObject): TargetDriver {
  return TARGETS[kind as TargetKind];
}

export function sidesOf(release: Release, observed: Observed): Sides {
  return driverOf(release).pods?.sides(release, observed) ?? {};
}

/** As the command line takes it: `deploy/web`. */
export function shortRef(owner: Pick<Targeting, "spec">): string {
  return `${driverOf(owner).shortNames[0]}/${owner.spec.target.name}`;
}

export function wasHandedOver(release: Release, observed: Observed): boolean {
  return driverOf(release).pods?.isHandedOver?.(release, observed) ?? false;
}

/** Of the objects that are no target, only a disruption budget lends a field. */
export function managesBorrowedField(object: KubeObject): boolean {
  const field = object.kind === KINDS.PodDisruptionBudget.kind ? "selector" : driverFor(object)?.borrowedField;
  return field !== undefined && managesField(object, field);
}
