// What the admission policies ask about an update of a Deployment.

import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { TRIGGER_LABELS } from "../../../shared/core/ownership/trigger-labels.ts";
import { label, updatesOf, wasMarked } from "../admission.ts";

export const DEPLOYMENTS = updatesOf(KINDS.Deployment);

export const WAS_PAUSED = "oldObject.spec.?paused.orValue(false)";
export const IS_PAUSED = "object.spec.?paused.orValue(false)";

const count = (field: string): string => `oldObject.?status.?${field}.orValue(0)`;

/** Some pods did not have the template, or the controller had yet to say. */
export const WAS_UNSETTLED = `(${count("observedGeneration")} < oldObject.metadata.generation || ${count("replicas")} != ${count("updatedReplicas")})`;

/** The marks under which a Release lets its target roll. */
export const ROLLING_STATES = ["promoted", "reverting", "open"] as const;

/** The pause kept back a template that has not passed, or was the trigger's only way to hold the next one. */
export const WAS_HELD = `(${WAS_PAUSED} && !(${wasMarked(...ROLLING_STATES)}) && (${label("oldObject", TRIGGER_LABELS.pausedBy)} != '' || ${label("oldObject", TRIGGER_LABELS.taken)} != '' || ${WAS_UNSETTLED}))`;
