import type { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { hasStatus } from "../../../shared/adapters/kube/errors.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { FIELD_MANAGER, HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { TRIGGER_LABELS } from "../../../shared/core/ownership/trigger-labels.ts";
import { HISTORY_LABEL } from "../../../shared/core/targets/deployment/revision-history.ts";
import { type Manifest, manifest } from "../manifest.ts";

export const HOLD_EDITS_NAME = "baton-hold-edits";
const FINISH_ROLLOUT_NAME = "baton-finish-rollout";

/** The versions of MutatingAdmissionPolicy that Baton can use, the best first. */
export const MUTATING_VERSIONS = ["v1", "v1beta1"] as const;
export type MutatingVersion = (typeof MUTATING_VERSIONS)[number];

const ARMED_DEPLOYMENTS = {
  objectSelector: { matchExpressions: [{ key: TRIGGER_LABELS.mode, operator: "Exists" }] },
  resourceRules: [{ apiGroups: ["apps"], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["deployments"] }],
};

export const WRITER = "dyn(request).?options.?fieldManager.orValue('')";
const DRY_RUN = "request.?dryRun.orValue(false)";
export const EDITED = "object.spec.template != oldObject.spec.template";

const paused = (object: string): string => `${object}.spec.?paused.orValue(false)`;
const label = (object: string, key: string, otherwise = "''"): string =>
  `${object}.metadata.?labels[?'${key}'].orValue(${otherwise})`;

function apiVersionOf(version: MutatingVersion): string {
  return `admissionregistration.k8s.io/${version}`;
}

export async function servedMutatingVersion(kube: KubeClient): Promise<MutatingVersion | undefined> {
  for (const version of MUTATING_VERSIONS) {
    try {
      await kube.list({ ...KINDS.MutatingAdmissionPolicy, apiVersion: apiVersionOf(version) }, { most: 1 });
      return version;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }
  return undefined;
}

/**
 * Pauses an armed Deployment in the write that edits its template, and keeps it so against a manifest that says
 * `paused: false` or replaces the whole object. Only `kubectl rollout resume` is taken to mean it. The same write keeps
 * stable's ReplicaSet from being deleted under `revisionHistoryLimit: 0`.
 */
export function holdEdits(version: MutatingVersion): Manifest[] {
  const held = `${paused("oldObject")} && ${label("oldObject", TRIGGER_LABELS.pausedBy)} != ''`;
  const add = (path: string, value: string): string => `JSONPatch{op: 'add', path: '${path}', value: ${value}}`;
  const addLabel = (key: string, value: string): string => add(`/metadata/labels/${key.replace("/", "~1")}`, value);
  const rolls = `!${paused("object")} && (${EDITED} || (${held} && ${WRITER} != 'kubectl-rollout'))`;
  const losesStable = `object.spec.?revisionHistoryLimit.orValue(1) == 0 && (${EDITED} || ${label("oldObject", HISTORY_LABEL)} != '')`;
  const keepLabel = (key: string): string =>
    `${label("oldObject", key)} == '' ? [] : [${addLabel(key, label("oldObject", key))}]`;
  const patches = [
    `has(object.metadata.labels) ? [] : [${add("/metadata/labels", "{}")}]`,
    `${rolls} ? [${add("/spec/paused", "true")}, ${addLabel(TRIGGER_LABELS.pausedBy, "'trigger'")}] : []`,
    `${losesStable} ? [${add("/spec/revisionHistoryLimit", "1")}, ${addLabel(HISTORY_LABEL, "'true'")}] : []`,
    `[${addLabel(TRIGGER_LABELS.mode, label("oldObject", TRIGGER_LABELS.mode, "'admission'"))}]`,
    // A replaced object has lost its labels, and with these a rejected template would be released again.
    keepLabel(TRIGGER_LABELS.taken),
    keepLabel(TRIGGER_LABELS.stable),
  ];
  const spec = {
    failurePolicy: "Fail",
    reinvocationPolicy: "IfNeeded",
    matchConstraints: ARMED_DEPLOYMENTS,
    matchConditions: [
      // Baton's dry run is how it learns that this policy is in force.
      { name: "not-baton", expression: `${WRITER} != '${FIELD_MANAGER}' || ${DRY_RUN}` },
      { name: "would-roll-or-lose-stable", expression: `(${rolls}) || (${losesStable})` },
    ],
    // Not an apply configuration, which fails on a template that repeats an env name or a port.
    mutations: [{ patchType: "JSONPatch", jsonPatch: { expression: patches.map((each) => `(${each})`).join(" + ") } }],
  };
  return [
    manifest("MutatingAdmissionPolicy", { name: HOLD_EDITS_NAME }, { spec }),
    manifest("MutatingAdmissionPolicyBinding", { name: HOLD_EDITS_NAME }, { spec: { policyName: HOLD_EDITS_NAME } }),
  ].map((each) => ({ ...each, apiVersion: apiVersionOf(version) }));
}

/**
 * Refuses an edit at the one time that it cannot be held: while a Release has an armed target unpaused. A pause in
 * the middle of that rollout would freeze two versions, and where nothing pauses, the edit would ship.
 */
export function finishRollout(): Manifest[] {
  const count = (field: string): string => `oldObject.?status.?${field}.orValue(0)`;
  const rolling = `${count("observedGeneration")} < oldObject.metadata.generation || ${count("replicas")} != ${count("updatedReplicas")}`;
  const unheld = `${label("oldObject", TRIGGER_LABELS.mode)} == 'pause' || ${rolling}`;
  const promoting = `${label("oldObject", HOLD_LABEL)} in ['promoted', 'reverting'] && !${paused("oldObject")}`;
  const spec = {
    failurePolicy: "Fail",
    matchConstraints: ARMED_DEPLOYMENTS,
    matchConditions: [{ name: "real-edit", expression: `${EDITED} && ${WRITER} != '${FIELD_MANAGER}' && !${DRY_RUN}` }],
    validations: [
      {
        expression: `!(${promoting} && (${unheld}))`,
        messageExpression: `'A Baton Release is rolling this Deployment, so the edit cannot be held. Make it again after: baton wait deploy/' + object.metadata.name`,
        reason: "Forbidden",
      },
    ],
  };
  const binding = { policyName: FINISH_ROLLOUT_NAME, validationActions: ["Deny"] };
  return [
    manifest("ValidatingAdmissionPolicy", { name: FINISH_ROLLOUT_NAME }, { spec }),
    manifest("ValidatingAdmissionPolicyBinding", { name: FINISH_ROLLOUT_NAME }, { spec: binding }),
  ];
}
