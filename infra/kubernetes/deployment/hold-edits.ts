import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { TRIGGER_LABELS } from "../../../shared/core/ownership/trigger-labels.ts";
import { HISTORY_LABEL } from "../../../shared/core/targets/deployment/revision-history.ts";
import {
  ARMED,
  BY_BATON,
  DRY_RUN,
  EDITED,
  ensure,
  GUARDED,
  label,
  labelled,
  type MutatingVersion,
  mutating,
  SET_ARMED,
  SET_PAUSED_BY_TRIGGER,
  set,
  setEntry,
  underTrigger,
  WRITER,
  wasMarked,
} from "../admission.ts";
import type { Manifest } from "../manifest.ts";
import { DEPLOYMENTS, IS_PAUSED, ROLLING_STATES, WAS_HELD, WAS_PAUSED, WAS_UNSETTLED } from "./expressions.ts";

/** `kubectl rollout resume` has no purpose but to unpause, so it is refused with a reason, and not undone in silence. */
const MAY_UNDO = `${WRITER} != 'kubectl-rollout'`;

const PAUSE = `[${set("'/spec/paused'", "true")}, ${SET_PAUSED_BY_TRIGGER}]`;
const KEEP_HISTORY = `[${set("'/spec/revisionHistoryLimit'", "1")}, ${setEntry("labels", HISTORY_LABEL, "'true'")}]`;
const NO_HISTORY = "object.spec.?revisionHistoryLimit.orValue(1) == 0";

/** The policies that change a write to a Deployment, so that no template ships with no Release. */
export function holdEdits(version: MutatingVersion): Manifest[] {
  return [...holdArmed(version), ...holdUnarmed(version), ...holdClaimed(version)];
}

/**
 * Pauses an armed Deployment in the write that edits its template, and keeps it so against a manifest that says
 * `paused: false` or replaces the whole object. The same write keeps stable's ReplicaSet from being deleted under
 * `revisionHistoryLimit: 0`.
 */
function holdArmed(version: MutatingVersion): Manifest[] {
  // While a Release rolls the target, the guard lets only the earlier template through, and that is to roll at once.
  const rolling = `(${wasMarked(...ROLLING_STATES)} && !${WAS_PAUSED} && ${WAS_UNSETTLED} && !${DRY_RUN})`;
  const rolls = `!${IS_PAUSED} && !${rolling} && (${EDITED} || (${WAS_HELD} && ${MAY_UNDO}))`;
  const losesStable = `${NO_HISTORY} && (${EDITED} || ${label("oldObject", HISTORY_LABEL)} != '')`;
  const policy = {
    name: "baton-hold-edits",
    resourceRules: DEPLOYMENTS,
    selectors: [ARMED],
    conditions: {
      // Baton's dry run is how it learns that this policy is in force.
      "not-baton": `${GUARDED} || (${BY_BATON} && ${DRY_RUN})`,
      "would-roll-or-lose-stable": `(${rolls}) || (${losesStable})`,
    },
  };
  return mutating(version, policy, [
    ensure("labels"),
    `${rolls} ? ${PAUSE} : []`,
    `${losesStable} ? ${KEEP_HISTORY} : []`,
  ]);
}

/** Holds an edit from the moment that the ReleasePolicy exists, and arms the Deployment in the same write. */
function holdUnarmed(version: MutatingVersion): Manifest[] {
  const policy = underTrigger("baton-arm", KINDS.Deployment, {
    unarmed: `${label("oldObject", TRIGGER_LABELS.mode)} == '' && ${label("oldObject", HOLD_LABEL)} == ''`,
    "would-roll": `${EDITED} && !${IS_PAUSED} && !${WAS_UNSETTLED}`,
  });
  return mutating(version, policy, [ensure("labels"), PAUSE, `[${SET_ARMED}]`, `${NO_HISTORY} ? ${KEEP_HISTORY} : []`]);
}

/** Keeps a Release's pause through a manifest that says `paused: false` or replaces the whole object. */
function holdClaimed(version: MutatingVersion): Manifest[] {
  const policy = {
    name: "baton-hold-pause",
    resourceRules: DEPLOYMENTS,
    selectors: [labelled(HOLD_LABEL, "paused", "adopting")],
    conditions: { "not-baton": `${GUARDED} && ${MAY_UNDO}`, unpauses: `${WAS_PAUSED} && !${IS_PAUSED}` },
  };
  return mutating(version, policy, [`[${set("'/spec/paused'", "true")}]`]);
}
