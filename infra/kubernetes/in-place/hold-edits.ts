import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { HOLD_PARTITION, STRATEGY_ANNOTATION } from "../../../shared/core/targets/in-place/strategy.ts";
import {
  ARMED,
  BY_BATON,
  DRY_RUN,
  EDITED,
  ensure,
  GUARDED,
  isArmed,
  label,
  type MutatingVersion,
  mutating,
  SET_ARMED,
  SET_PAUSED_BY_TRIGGER,
  set,
  setEntry,
  underTrigger,
} from "../admission.ts";
import type { Manifest } from "../manifest.ts";
import {
  CHANGES_STRATEGY,
  CHANGES_TYPE,
  CLAIMED,
  DAEMON_SETS,
  isHeld,
  STATEFUL_SETS,
  strategyType,
  WAS_BORROWED,
  WAS_CLAIMED,
  WAS_ON_DELETE,
  WAS_UNSETTLED,
} from "./expressions.ts";

const STRATEGY = "'/spec/updateStrategy'";
const NOTE = setEntry(
  "annotations",
  STRATEGY_ANNOTATION,
  "'%s'.format([dyn(object.spec.updateStrategy).transformMap(key, value, key == 'type' ? value : value.transformMap(field, each, each))])",
);
const PARTITION = set("'/spec/updateStrategy/rollingUpdate/partition'", String(HOLD_PARTITION));
const ROLLING = set(STRATEGY, `{'type': dyn('RollingUpdate'), 'rollingUpdate': dyn({'partition': ${HOLD_PARTITION}})}`);
/** The other fields of `rollingUpdate` stay, or their defaults would pass for an edit of the owner's. */
const HOLD = `(has(object.spec.updateStrategy.rollingUpdate) ? ${PARTITION} : ${ROLLING})`;

/** The policies that change a write to a StatefulSet or a DaemonSet, so that no template ships with no Release. */
export function holdEditsInPlace(version: MutatingVersion): Manifest[] {
  return [...holdPartition(version), ...holdUnarmed(version), ...holdOnDelete(version)];
}

/**
 * Raises a StatefulSet's partition in the write that edits its template. A write of another updateStrategy is noted as
 * the owner's, and takes effect when Baton gives the strategy back.
 */
function holdPartition(version: MutatingVersion): Manifest[] {
  // Baton's own OnDelete means that the partition would hold the pods on another version than stable.
  const holds = `${EDITED} && !(${WAS_BORROWED} && ${WAS_ON_DELETE})`;
  const policy = {
    name: "baton-hold-partition",
    resourceRules: STATEFUL_SETS,
    selectors: [CLAIMED, ARMED],
    conditions: {
      // Baton's dry run of an edit is how it learns that this policy is in force.
      "not-baton": `${GUARDED} || (${BY_BATON} && ${DRY_RUN} && !(${WAS_CLAIMED}))`,
      "not-held": `!${isHeld("object")}`,
    },
    variables: { holds, replaces: `${WAS_BORROWED} && ${CHANGES_STRATEGY}` },
  };
  return mutating(version, policy, [
    ensure("labels"),
    ensure("annotations"),
    `variables.replaces || (variables.holds && !${WAS_BORROWED}) ? [${NOTE}] : []`,
    `variables.holds ? [${HOLD}] : variables.replaces ? [${set(STRATEGY, "oldObject.spec.updateStrategy")}] : []`,
    `variables.holds && ${isArmed("oldObject")} ? [${SET_PAUSED_BY_TRIGGER}] : []`,
  ]);
}

/** Holds an edit from the moment that the ReleasePolicy exists, and arms the StatefulSet in the same write. */
function holdUnarmed(version: MutatingVersion): Manifest[] {
  const policy = underTrigger("baton-arm-stateful-set", KINDS.StatefulSet, {
    unarmed: `!(${isArmed("oldObject")}) && ${label("oldObject", HOLD_LABEL)} == ''`,
    "would-roll": `${EDITED} && !${isHeld("object")} && !${WAS_UNSETTLED} && object.spec.?replicas.orValue(1) > 0`,
  });
  return mutating(version, policy, [
    ensure("labels"),
    ensure("annotations"),
    `[${NOTE}, ${HOLD}, ${SET_PAUSED_BY_TRIGGER}, ${SET_ARMED}]`,
  ]);
}

/** Keeps a Release's OnDelete through a manifest that says RollingUpdate, or that replaces the whole DaemonSet. */
function holdOnDelete(version: MutatingVersion): Manifest[] {
  const policy = {
    name: "baton-hold-on-delete",
    resourceRules: DAEMON_SETS,
    selectors: [CLAIMED],
    conditions: { "not-baton": GUARDED, "would-roll": `${WAS_CLAIMED} && ${CHANGES_TYPE}` },
  };
  const restore = set("'/spec/updateStrategy/type'", strategyType("oldObject"));
  return mutating(version, policy, [ensure("annotations"), `[${NOTE}, ${restore}]`]);
}
