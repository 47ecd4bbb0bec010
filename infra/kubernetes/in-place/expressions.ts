// What the admission policies ask about an update of a StatefulSet or a DaemonSet.
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { CLAIMED_STATES, HOLD_PARTITION, STRATEGY_ANNOTATION } from "../../../shared/core/targets/in-place/strategy.ts";
import { isArmed, labelled, type Side, updatesOf, wasMarked } from "../admission.ts";

export const STATEFUL_SETS = updatesOf(KINDS.StatefulSet);
export const DAEMON_SETS = updatesOf(KINDS.DaemonSet);

export const CLAIMED = labelled(HOLD_LABEL, ...CLAIMED_STATES);
export const WAS_CLAIMED = wasMarked(...CLAIMED_STATES);

export function strategyType(side: Side): string {
  return `${side}.spec.?updateStrategy.?type.orValue('')`;
}

function partition(side: Side): string {
  return `dyn(${side}.spec).?updateStrategy.?rollingUpdate.?partition.orValue(0)`;
}

export function isHeld(side: Side): string {
  return `(${partition(side)} == ${HOLD_PARTITION})`;
}

export const CHANGES_TYPE = `${strategyType("object")} != ${strategyType("oldObject")}`;

/** The write changes a field that Baton borrows, and not so as to hold every pod. */
export const CHANGES_STRATEGY = `((${CHANGES_TYPE} || ${partition("object")} != ${partition("oldObject")}) && !${isHeld("object")})`;

/** Under a partition, a StatefulSet's template had not reached every pod. */
export const WAS_UNSETTLED =
  "(oldObject.?status.?observedGeneration.orValue(0) < oldObject.metadata.generation || oldObject.?status.?currentRevision.orValue('') != oldObject.?status.?updateRevision.orValue(''))";

export const WAS_ON_DELETE = `${strategyType("oldObject")} == 'OnDelete'`;

const WAS_NOTED = `'${STRATEGY_ANNOTATION}' in oldObject.metadata.?annotations.orValue({})`;

export const WAS_BORROWED = `(${WAS_CLAIMED} || (${isArmed("oldObject")} && (${isHeld("oldObject")} || (${WAS_ON_DELETE} && ${WAS_NOTED}))))`;
