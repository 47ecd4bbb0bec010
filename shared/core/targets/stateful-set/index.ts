import { KINDS } from "../../kubernetes/kinds.ts";
import { nameOf } from "../../kubernetes/objects.ts";
import type { TargetDriver } from "../driver.ts";
import { inPlaceDriver } from "../in-place/index.ts";
import {
  advance,
  checkOrder,
  currentRevision,
  holding,
  holdsEveryPod,
  isOrdered,
  retreat,
  type StatefulSet,
  sizeOf,
} from "./partition.ts";
import { isRolledOut, statefulSetTrigger } from "./trigger.ts";

/** A StatefulSet is held by a partition above any ordinal, and a step lowers it. */
export const statefulSetDriver: TargetDriver = {
  ...inPlaceDriver({
    kind: KINDS.StatefulSet,
    shortNames: ["sts", "statefulset"],
    hashOf: ({ metadata }) => metadata.name,
    size: sizeOf,
    isOrdered,
    isRolledOut,
    heldRevision: currentRevision,
    holds: holdsEveryPod,
    holding,
    advance,
    retreat,
    checkAhead: checkOrder,
    splitProblem: (target: StatefulSet, service) =>
      service === target.spec.serviceName
        ? `Service ${target.metadata.namespace}/${service} governs ${nameOf(target)}, and pinning it would hide its pods from each other; route to a second Service`
        : undefined,
  }),
  trigger: statefulSetTrigger,
};
