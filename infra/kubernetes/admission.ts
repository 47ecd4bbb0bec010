// What Baton's admission policies have in common. The API server evaluates them; nothing of Baton runs for them.

import type { KubeClient } from "../../shared/adapters/kube/client.ts";
import { hasStatus } from "../../shared/adapters/kube/errors.ts";
import { KINDS, type Kind } from "../../shared/core/kubernetes/kinds.ts";
import { targetKind } from "../../shared/core/model/release.ts";
import { FIELD_MANAGER, HOLD_LABEL, type MarkState } from "../../shared/core/ownership/marks.ts";
import { TRIGGER_LABELS } from "../../shared/core/ownership/trigger-labels.ts";
import { type Manifest, manifest } from "./manifest.ts";

/** The versions of MutatingAdmissionPolicy that Baton can use, the best first. */
export const MUTATING_VERSIONS = ["v1", "v1beta1"] as const;
export type MutatingVersion = (typeof MUTATING_VERSIONS)[number];

/** A write under this field manager passes every policy. It is the way out for when no engine runs. */
export const OVERRIDE_MANAGER = "baton-override";

export const WRITER = "dyn(request).?options.?fieldManager.orValue('')";
export const BY_BATON = `${WRITER} == '${FIELD_MANAGER}'`;
export const GUARDED = `!(${WRITER} in ['${FIELD_MANAGER}', '${OVERRIDE_MANAGER}'])`;
export const DRY_RUN = "request.?dryRun.orValue(false)";

export const EDITED = "object.spec.template != oldObject.spec.template";

export type Side = "object" | "oldObject";

export function label(object: Side, key: string): string {
  return `${object}.metadata.?labels[?'${key}'].orValue('')`;
}

export function annotation(object: Side, key: string): string {
  return `${object}.metadata.?annotations[?'${key}'].orValue('')`;
}

export function wasMarked(...states: readonly MarkState[]): string {
  return `${label("oldObject", HOLD_LABEL)} in ${JSON.stringify(states)}`;
}

export function isArmed(side: Side): string {
  return `${label(side, TRIGGER_LABELS.mode)} != ''`;
}

/** A JSON patch operation. Both arguments are expressions. */
export function set(path: string, value: string): string {
  return `JSONPatch{op: 'add', path: ${path}, value: ${value}}`;
}

export function setEntry(map: "labels" | "annotations", key: string, value: string): string {
  return set(`'/metadata/${map}/${key.replace("/", "~1")}'`, value);
}

export const SET_ARMED = setEntry("labels", TRIGGER_LABELS.mode, "'admission'");
export const SET_PAUSED_BY_TRIGGER = setEntry("labels", TRIGGER_LABELS.pausedBy, "'trigger'");

/** Operations that make the map, which must exist before an entry is set in it. */
export function ensure(map: "labels" | "annotations"): string {
  return `has(object.metadata.${map}) ? [] : [${set(`'/metadata/${map}'`, "{}")}]`;
}

export function updatesOf(...kinds: readonly Kind[]): object[] {
  return kinds.map(({ apiVersion, plural }) => {
    const [version, group = ""] = apiVersion.split("/").reverse();
    return { apiGroups: [group], apiVersions: [version], operations: ["UPDATE"], resources: [plural] };
  });
}

/** A label selector for the objects that have the label, with one of these values if any are given. */
export function labelled(key: string, ...values: readonly string[]): object {
  return { matchExpressions: [values.length > 0 ? { key, operator: "In", values } : { key, operator: "Exists" }] };
}

export const ARMED = labelled(TRIGGER_LABELS.mode);

export interface Policy {
  readonly name: string;
  readonly resourceRules: readonly object[];
  /** It applies where the old or the new object matches one of these, and without them to every object. */
  readonly selectors?: readonly object[];
  /** It is evaluated once for each object of this kind in the namespace, which it reads as `params`. */
  readonly params?: Kind;
  readonly paramSelector?: object;
  /** By name. All must hold. */
  readonly conditions: Readonly<Record<string, string>>;
  readonly variables?: Readonly<Record<string, string>>;
  readonly failurePolicy?: "Ignore";
}

/** A policy for the objects of this kind that a ReleasePolicy has a trigger on, whether or not they are armed yet. */
export function underTrigger(name: string, target: Kind, conditions: Policy["conditions"]): Policy {
  const kind = `params.spec.target.?kind.orValue('${targetKind({ target: { name: "" } })}')`;
  const hasTrigger = `has(params.spec.trigger) && params.spec.target.name == object.metadata.name && ${kind} == '${target.kind}'`;
  return {
    name,
    resourceRules: updatesOf(target),
    params: KINDS.ReleasePolicy,
    // It sees every object of the kind in the cluster, so its own trouble must stop none.
    failurePolicy: "Ignore",
    conditions: { "its-trigger": hasTrigger, "not-baton": GUARDED, ...conditions },
  };
}

/** `refusals` are pairs of a condition and the message, as expressions. */
export function validating(policy: Policy, refusals: readonly (readonly [string, string])[]): Manifest[] {
  const validations = refusals.map(([when, messageExpression]) => ({
    expression: `!(${when})`,
    messageExpression,
    reason: "Forbidden",
  }));
  return bound("ValidatingAdmissionPolicy", policy, { validations }, { validationActions: ["Deny"] });
}

/** Each patch is an expression for a list of operations. An apply configuration would fail on a repeated env name or port. */
export function mutating(version: MutatingVersion, policy: Policy, patches: readonly string[]): Manifest[] {
  const expression = patches.map((each) => `(${each})`).join(" + ");
  const spec = { reinvocationPolicy: "IfNeeded", mutations: [{ patchType: "JSONPatch", jsonPatch: { expression } }] };
  return bound("MutatingAdmissionPolicy", policy, spec).map((each) => ({ ...each, apiVersion: apiVersionOf(version) }));
}

function bound(
  kind: "ValidatingAdmissionPolicy" | "MutatingAdmissionPolicy",
  { name, resourceRules, selectors = [], params, paramSelector = {}, conditions, variables, failurePolicy }: Policy,
  rest: object,
  binding: object = {},
): Manifest[] {
  const named = (expressions: Policy["conditions"]): object[] =>
    Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
  // A selector on the policy itself also keeps the API server's errors about params from other objects.
  const [only, second] = selectors;
  const spec = {
    failurePolicy: failurePolicy ?? "Fail",
    paramKind: params && { apiVersion: params.apiVersion, kind: params.kind },
    matchConstraints: { objectSelector: only && !second ? only : {}, resourceRules },
    matchConditions: named(conditions),
    variables: variables && named(variables),
    ...rest,
  };
  const common = {
    policyName: name,
    paramRef: params && { selector: paramSelector, parameterNotFoundAction: "Allow" },
    ...binding,
  };
  const bindings = second
    ? selectors.map((objectSelector) => ({ ...common, matchResources: { objectSelector } }))
    : [common];
  return [
    manifest(kind, { name }, { spec }),
    ...bindings.map((each, index) =>
      manifest(`${kind}Binding`, { name: index === 0 ? name : `${name}-${index + 1}` }, { spec: each }),
    ),
  ];
}

export function apiVersionOf(version: MutatingVersion): string {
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
