import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { ARMED, EDITED, GUARDED, isArmed, OVERRIDE_MANAGER, updatesOf, validating } from "../admission.ts";
import type { Manifest } from "../manifest.ts";
import {
  CHANGES_STRATEGY,
  CLAIMED,
  DAEMON_SETS,
  isHeld,
  STATEFUL_SETS,
  strategyType,
  WAS_BORROWED,
  WAS_CLAIMED,
} from "./expressions.ts";

const PREFIX = "(request.kind.kind == 'DaemonSet' ? 'ds/' : 'sts/')";
const SUBJECT = `' + ${PREFIX} + request.name + ' -n ' + request.namespace + '`;
const CONDITIONS = { "not-baton": GUARDED };
const WAY_OUT = `(with no engine, add --field-manager=${OVERRIDE_MANAGER} to this command)`;
const AT_ZERO =
  "'Kubernetes starts a StatefulSet with 0 replicas on its template, whatever its partition, so this write would let a template ship with no Release.";

/** The policies that refuse a write to a StatefulSet or a DaemonSet. They work on every supported version of Kubernetes. */
export function guardInPlace(): Manifest[] {
  return [...keepStrategy(), ...keepReplicas()];
}

function keepStrategy(): Manifest[] {
  const policy = {
    name: "baton-keep-strategy",
    resourceRules: [...STATEFUL_SETS, ...DAEMON_SETS],
    selectors: [CLAIMED, ARMED],
    conditions: CONDITIONS,
  };
  const scalesToZero = "dyn(object.spec).?replicas.orValue(1) == 0";
  const wasAtZero = "dyn(oldObject.spec).?replicas.orValue(1) == 0";
  return validating(policy, [
    [
      `${WAS_CLAIMED} && ${CHANGES_STRATEGY}`,
      `'A Baton Release holds this ' + request.kind.kind + ' by its updateStrategy, and this write would replace pods out of turn. Make it again after: baton wait ${SUBJECT} ${WAY_OUT}'`,
    ],
    [
      `${WAS_CLAIMED} && ${EDITED} && ${strategyType("object")} == 'RollingUpdate' && !${isHeld("object")}`,
      `'A Baton Release has lowered the partition of this StatefulSet, so this template would reach pods with no Release. Make the edit again after: baton wait ${SUBJECT} ${WAY_OUT}'`,
    ],
    [
      `!(${WAS_CLAIMED}) && ${WAS_BORROWED} && (${CHANGES_STRATEGY} || !(${isArmed("object")}))`,
      `'Baton holds this StatefulSet by its updateStrategy, and this write would let a template ship with no Release. Leave spec.updateStrategy and the baton.dev labels as they are. To release what it holds: baton start ${SUBJECT} ${WAY_OUT}'`,
    ],
    [
      `${isArmed("oldObject")} && ${scalesToZero} && (${EDITED} || (!(${wasAtZero}) && ${holdsEdit("oldObject")}))`,
      `${AT_ZERO} Edit it only while it has pods, and put the old template back before you scale it to 0 ${WAY_OUT}'`,
    ],
  ]);
}

function holdsEdit(side: "oldObject" | "params"): string {
  return `(dyn(${side}).?status.?currentRevision.orValue('') != dyn(${side}).?status.?updateRevision.orValue(''))`;
}

/** The same through the scale subresource, whose object has neither the labels nor the status. */
function keepReplicas(): Manifest[] {
  const policy = {
    name: "baton-keep-replicas",
    resourceRules: updatesOf({ ...KINDS.StatefulSet, plural: "statefulsets/scale" }),
    params: KINDS.StatefulSet,
    paramSelector: ARMED,
    // It sees every StatefulSet of the cluster, so its own trouble must stop none.
    failurePolicy: "Ignore",
    conditions: { ...CONDITIONS, "its-target": "params.metadata.name == request.name" },
  } as const;
  return validating(policy, [
    [
      `object.?spec.?replicas.orValue(0) == 0 && ${holdsEdit("params")}`,
      `${AT_ZERO} Put the old template back first, or scale it after: baton wait ${SUBJECT}'`,
    ],
  ]);
}
