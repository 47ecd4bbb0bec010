// Policies that let anyone apply their manifests in the middle of a Release, with no conflict and no harm.

import type { SplitFields } from "../../shared/adapters/routers/driver.ts";
import { MARKING_ROUTERS } from "../../shared/adapters/routers/index.ts";
import { KINDS, type Kind } from "../../shared/core/kubernetes/kinds.ts";
import { OWNER_LABEL } from "../../shared/core/kubernetes/names.ts";
import { CONTROLLER_HASH_LABEL, HASH_LABEL } from "../../shared/core/kubernetes/objects.ts";
import { PIN_LABELS } from "../../shared/core/kubernetes/selectors.ts";
import { APPLIED_ANNOTATION, FIELD_MANAGER, HOLD_LABEL } from "../../shared/core/ownership/marks.ts";
import { TARGETS } from "../../shared/core/targets/index.ts";
import { DEFERRED_ANNOTATION, POD_SELECTOR_ANNOTATION } from "../../shared/core/traffic/stand-in.ts";
import {
  ARMED,
  annotation,
  BY_BATON,
  ensure,
  GUARDED,
  label,
  labelled,
  type MutatingVersion,
  mutating,
  set,
  setEntry,
  updatesOf,
  validating,
} from "./admission.ts";
import type { Manifest } from "./manifest.ts";

const SERVICES = updatesOf(KINDS.Service);
const MARKED = labelled(HOLD_LABEL);
const PINNED_STATES = ["stable", "canary"];

const selector = (side: "object" | "oldObject"): string => `${side}.spec.?selector.orValue({})`;
const PIN_LABEL = `('${CONTROLLER_HASH_LABEL}' in ${selector("oldObject")} ? '${CONTROLLER_HASH_LABEL}' : '${HASH_LABEL}')`;
const pin = (side: "object" | "oldObject"): string => `${side}.spec.?selector[?${PIN_LABEL}].orValue('')`;
const LOSES_PIN = `${label("oldObject", HOLD_LABEL)} in ${JSON.stringify(PINNED_STATES)} && ${pin("oldObject")} != '' && ${pin("object")} != ${pin("oldObject")} && size(${selector("object")}) > 0`;

/** Where nothing puts a Service's pin back, the write that would remove it is refused. */
export function guardPins(): Manifest[] {
  const policy = {
    name: "baton-keep-pinned",
    resourceRules: SERVICES,
    selectors: [labelled(HOLD_LABEL, ...PINNED_STATES)],
    conditions: { "not-baton": GUARDED },
  };
  const message = `'A Baton Release has pinned this Service by ' + ${PIN_LABEL} + ', and without that both versions would get its requests. Keep that entry, or write the Service again once the Release has ended: baton list -n ' + request.namespace`;
  return validating(policy, [[LOSES_PIN, message]]);
}

export function keepChanges(version: MutatingVersion): Manifest[] {
  return [...keepMarks(version), ...keepSelectors(version), ...keepSplits(version), ...ownNothing(version)];
}

/** By kind, where a Release writes in objects other than workloads and Services. */
const WRITTEN: readonly (readonly [Kind, SplitFields])[] = [
  [KINDS.PodDisruptionBudget, { spec: ["selector"] }],
  ...MARKING_ROUTERS.flatMap(({ kind, splitFields }) => (splitFields ? [[kind, splitFields] as const] : [])),
];

const WRITTEN_KINDS = [...new Set(WRITTEN.map(([kind]) => kind))];
const ALL_KINDS = updatesOf(...Object.values(TARGETS).map(({ kind }) => kind), ...WRITTEN_KINDS);
const USERS_OWN = `${label("oldObject", OWNER_LABEL)} == ''`;

/** A replaced object has lost Baton's labels and annotations. This puts them back. */
function keepMarks(version: MutatingVersion): Manifest[] {
  const restore = (map: "labels" | "annotations"): string[] => [
    ensure(map),
    `oldObject.metadata.?${map}.orValue({}).filter(key, key.matches('^(mark[.])?baton[.]dev/') && !(key in object.metadata.?${map}.orValue({}))).map(key, ${set(`'/metadata/${map}/' + jsonpatch.escapeKey(key)`, `oldObject.metadata.${map}[key]`)})`,
  ];
  const conditions = { "not-baton": GUARDED, "users-own": USERS_OWN };
  return mutating(
    version,
    { name: "baton-keep-marks", resourceRules: ALL_KINDS, selectors: [MARKED, ARMED], conditions },
    [...restore("labels"), ...restore("annotations")],
  );
}

/** Puts a Service's pin back, and defers a selector that asks more of an armed target's pods. See `core/traffic/stand-in.ts`. */
function keepSelectors(version: MutatingVersion): Manifest[] {
  const unpinned = (side: "object" | "oldObject"): string =>
    `${selector(side)}.transformMap(key, value, !(key in ${JSON.stringify(PIN_LABELS)}), value)`;
  const podSelector = annotation("oldObject", POD_SELECTOR_ANNOTATION);
  const variables = {
    wanted: unpinned("object"),
    present: unpinned("oldObject"),
    defers: [
      `${podSelector} != ''`,
      `${podSelector}.split(',').all(term, variables.wanted.exists(key, key + '=' + variables.wanted[key] == term))`,
      "variables.wanted.exists(key, !(key in variables.present) || variables.present[key] != variables.wanted[key])",
    ].join(" && "),
  };
  const note = setEntry("annotations", DEFERRED_ANNOTATION, "'[%s,%s]'.format([variables.wanted, variables.present])");
  const conditions = { "not-baton": GUARDED, "users-own": USERS_OWN };
  return mutating(
    version,
    { name: "baton-keep-selectors", resourceRules: SERVICES, selectors: [MARKED, ARMED], conditions, variables },
    [
      ensure("annotations"),
      `variables.defers ? [${set("'/spec/selector'", "oldObject.spec.selector")}, ${note}] : []`,
      `${LOSES_PIN} ? [${set(`'/spec/selector/' + ${PIN_LABEL}`, pin("oldObject"))}] : []`,
    ],
  );
}

/**
 * Keeps a route's split, or a budget's narrowing, through a write that repeats what the owner last wrote there. That
 * is noted on the object. Any other write is an edit and takes effect, and the Release's next hop splits it.
 */
function keepSplits(version: MutatingVersion): Manifest[] {
  const byKind = (pick: (fields: SplitFields) => readonly string[]): string =>
    `${JSON.stringify(Object.fromEntries(WRITTEN_KINDS.map((kind) => [kind.kind, WRITTEN.flatMap(([each, fields]) => (each === kind ? pick(fields) : []))])))}[request.kind.kind]`;
  const inSpec = (side: string): string => `dyn(${side}.spec).transformMap(key, value, key in variables.fields, value)`;
  const inAnnotations = (side: string): string =>
    `${side}.metadata.?annotations.orValue({}).transformMap(key, value, variables.prefixes.exists(prefix, key.startsWith(prefix)), value)`;
  const text = (side: string): string => `'%s%s'.format([${inSpec(side)}, ${inAnnotations(side)}])`;
  const variables = {
    fields: byKind(({ spec = [] }) => spec),
    prefixes: byKind(({ annotations = [] }) => annotations),
    before: text("oldObject"),
    after: text("object"),
    marks: `${label("oldObject", HOLD_LABEL)} == ''`,
    edits: `!(${BY_BATON}) && variables.after != variables.before`,
    repeats: `variables.edits && ${GUARDED} && variables.after == ${annotation("oldObject", APPLIED_ANNOTATION)}`,
  };
  const note = (value: string): string => `[${setEntry("annotations", APPLIED_ANNOTATION, value)}]`;
  const restore = (path: string, old: string): string =>
    `variables.repeats ? ${old}.transformList(key, value, ${set(`'${path}/' + jsonpatch.escapeKey(key)`, "value")}) : []`;
  const resourceRules = updatesOf(...WRITTEN_KINDS);
  const conditions = { "users-own": USERS_OWN };
  return mutating(version, { name: "baton-keep-splits", resourceRules, selectors: [MARKED], conditions, variables }, [
    ensure("annotations"),
    `variables.marks ? ${note("variables.before")} : variables.edits ? ${note("variables.after")} : []`,
    restore("/spec", inSpec("oldObject")),
    restore("/metadata/annotations", inAnnotations("oldObject")),
  ]);
}

/** Takes Baton out of `managedFields` in its own write, so that no server-side apply meets a conflict with it. */
function ownNothing(version: MutatingVersion): Manifest[] {
  const others = `dyn(object.metadata).?managedFields.orValue([]).filter(entry, entry.?manager.orValue('') != '${FIELD_MANAGER}')`;
  // An empty list would stop the API server from tracking the object at all.
  const conditions = { "by-baton": BY_BATON, "users-own": USERS_OWN, "has-others": `size(${others}) > 0` };
  return mutating(
    version,
    { name: "baton-own-nothing", resourceRules: ALL_KINDS, selectors: [MARKED, ARMED], conditions },
    [`[${set("'/metadata/managedFields'", others)}]`],
  );
}
