import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { HOLD_LABEL, markLabel } from "../../../shared/core/ownership/marks.ts";
import { TRIGGER_LABELS } from "../../../shared/core/ownership/trigger-labels.ts";
import {
  ARMED,
  DRY_RUN,
  EDITED,
  GUARDED,
  isArmed,
  label,
  labelled,
  OVERRIDE_MANAGER,
  validating,
  wasMarked,
} from "../admission.ts";
import type { Manifest } from "../manifest.ts";
import { DEPLOYMENTS, IS_PAUSED, ROLLING_STATES, WAS_HELD, WAS_PAUSED, WAS_UNSETTLED } from "./expressions.ts";

const SUBJECT = "deploy/' + object.metadata.name + ' -n ' + request.namespace + '";
const CONDITIONS = { "not-baton": GUARDED };

/** The policies that refuse a write to a Deployment. They work on every supported version of Kubernetes. */
export function guard(): Manifest[] {
  return [...keepPaused(), ...keepHeld(), ...finishRollout()];
}

/** Rolling a target under a pinned Service would be a total outage. An edit during a hand-over would freeze two versions. */
function keepPaused(): Manifest[] {
  const selectors = [labelled(HOLD_LABEL, "paused", "adopting")];
  return validating({ name: "baton-keep-paused", resourceRules: DEPLOYMENTS, selectors, conditions: CONDITIONS }, [
    [
      `${wasMarked("paused", "adopting")} && ${WAS_PAUSED} && !${IS_PAUSED}`,
      `'A Baton Release holds this Deployment paused. End it first with: baton abort ${SUBJECT} (or baton promote ${SUBJECT} --full)'`,
    ],
    [
      `${wasMarked("adopting")} && ${EDITED}`,
      `'A Baton Release is handing its canary to this Deployment, and an edit now would freeze two versions. Make it again after: baton wait ${SUBJECT}'`,
    ],
  ]);
}

/** Refuses to end the pause that holds an armed target's template, or to take off the labels that guard it. */
function keepHeld(): Manifest[] {
  const policy = { name: "baton-keep-held", resourceRules: DEPLOYMENTS, selectors: [ARMED], conditions: CONDITIONS };
  return validating(policy, [
    [
      `${isArmed("oldObject")} && ${WAS_HELD} && !(${IS_PAUSED} && ${isArmed("object")})`,
      `'Baton holds this Deployment paused, and this write would let a template ship with no Release. Leave spec.paused and the baton.dev labels as they are. To release what it holds: baton start ${SUBJECT} (with no engine, add --field-manager=${OVERRIDE_MANAGER} to this command)'`,
    ],
  ]);
}

/**
 * Refuses an edit at the one time that it cannot be held: while a Release has an armed target unpaused. A pause would
 * freeze two versions, and with none the edit would ship. The template that the Release replaces may always come back.
 */
function finishRollout(): Manifest[] {
  const policy = {
    name: "baton-finish-rollout",
    resourceRules: DEPLOYMENTS,
    selectors: [labelled(HOLD_LABEL, ...ROLLING_STATES)],
    params: KINDS.Release,
    conditions: {
      ...CONDITIONS,
      "real-edit": `${EDITED} && !${DRY_RUN}`,
      "its-release": `('${markLabel("")}' + params.metadata.uid) in oldObject.metadata.?labels.orValue({})`,
    },
  };
  const mode = label("oldObject", TRIGGER_LABELS.mode);
  const reverts = ["spec", "metadata.?labels", "metadata.?annotations"]
    .map((part) => `dyn(object.spec.template.${part}) == params.status.templates.stable.${part}`)
    .join(" && ");
  return validating(policy, [
    [
      `${mode} != '' && !${WAS_PAUSED} && (${mode} == 'pause' || ${WAS_UNSETTLED}) && !(${reverts})`,
      `'A Baton Release is rolling this Deployment, so only a return to the earlier template can go through now. Make this edit again after: baton wait ${SUBJECT}'`,
    ],
  ]);
}
