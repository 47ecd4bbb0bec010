import { badField } from "../../../contract/problems.ts";
import { KINDS } from "../../kubernetes/kinds.ts";
import { CONTROLLER_HASH_LABEL, nameOf, type PodTemplate } from "../../kubernetes/objects.ts";
import { same } from "../../kubernetes/values.ts";
import { isObserved } from "../../kubernetes/workloads.ts";
import { isRouted } from "../../model/settings.ts";
import type { TargetDriver } from "../driver.ts";
import { budgetsOf } from "../in-place/disruptions.ts";
import { inPlaceDriver } from "../in-place/index.ts";
import { ON_DELETE } from "../in-place/strategy.ts";
import type { Workload } from "../in-place/workload.ts";
import { advance, type DaemonSet, maxUnavailable, onDelete, retreat, sizeOf } from "./evictions.ts";

const NO_ROUTER = "a DaemonSet's pods serve their own nodes, so its traffic is not split by revision";

/** The fields that decide on which nodes a DaemonSet runs. */
function placement({ spec }: PodTemplate): Record<string, unknown> {
  const { nodeName, nodeSelector, tolerations, affinity } = spec;
  return {
    nodeName,
    nodeSelector,
    tolerations,
    nodeAffinity: affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
  };
}

function check(workload: Workload<DaemonSet>, next: PodTemplate, hasSteps: boolean): void {
  const { target, stable } = workload;
  if (maxUnavailable(workload, 1) === 0) {
    const cause = `${nameOf(target)} has maxUnavailable 0, and only Kubernetes' own rollout can start a node's new pod before the old one stops`;
    throw badField("spec.target.name", `${cause}; set maxUnavailable to 1 or more, and maxSurge to 0`);
  }
  const broken = budgetsOf(workload).find(({ spec }) => typeof spec.minAvailable !== "number");
  if (broken) {
    const cause = `${nameOf(broken)} never allows an eviction, as Kubernetes cannot work out a share of a DaemonSet's pods`;
    throw badField("spec.target.name", `${cause}; give it minAvailable as a number`);
  }
  const moved = Object.entries(placement(next)).find(
    ([field, value]) => !same(value, placement(stable.template)[field]),
  );
  if (!moved || !hasSteps) return;
  const cause = `the new version has another ${moved[0]}, for which Kubernetes adds and removes pods on all nodes at once`;
  throw badField("spec.change", `${cause}; make that edit by itself, or in a Release with no steps`);
}

const driver = inPlaceDriver({
  kind: KINDS.DaemonSet,
  shortNames: ["ds", "daemonset"],
  hashOf: ({ metadata }) => metadata.labels?.[CONTROLLER_HASH_LABEL] ?? "",
  size: sizeOf,
  isRolledOut: (target: DaemonSet) =>
    isObserved(target) && (target.status?.updatedNumberScheduled ?? 0) >= (target.status?.currentNumberScheduled ?? 0),
  holds: (_, strategy) => strategy.type === ON_DELETE,
  holding: onDelete,
  advance,
  retreat,
  check,
  splitProblem: () => NO_ROUTER,
});

/** A DaemonSet is held by `OnDelete`, and a step evicts pods. A new node gets the new template at once, so it has no trigger. */
export const daemonSetDriver: TargetDriver = {
  ...driver,
  checkSpec(spec) {
    if (isRouted(spec)) throw badField(spec.routers ? "spec.routers" : "spec.router", `${NO_ROUTER}; remove it`);
    driver.checkSpec?.(spec);
  },
};
