// Some admission writes a new value into the pod template at every write: a time, a request's id, a user's name. Such a
// stamp is no part of a version, or each of Baton's own writes would read as an edit.

import {
  type Deployment,
  HASH_LABEL,
  type KubeObject,
  type PodTemplate,
  type ReplicaSet,
  withMetadata,
} from "../../kubernetes/objects.ts";
import { pick, same } from "../../kubernetes/values.ts";
import { isObserved, isRolledOut } from "../../kubernetes/workloads.ts";
import { type Effect, update } from "../../model/decision.ts";
import { templateDigest, triggerStateOf } from "../../ownership/trigger-labels.ts";
import { rewrittenKeys } from "../pod-template.ts";

/** On a target: the keys of its template's labels and annotations that are stamps. */
const STAMPS_ANNOTATION = "baton.dev/stamps";

export function stampsOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[STAMPS_ANNOTATION]?.split(",") ?? [];
}

function without(template: PodTemplate, keys: readonly string[]): PodTemplate {
  if (keys.length === 0) return template;
  const { labels, annotations } = template.metadata ?? {};
  const kept = (key: string): boolean => !keys.includes(key);
  return {
    ...template,
    metadata: { ...template.metadata, labels: pick(labels, kept), annotations: pick(annotations, kept) },
  };
}

/** The version that the Deployment holds. */
export function heldTemplate(target: Deployment): PodTemplate {
  return without(target.spec.template, stampsOf(target));
}

/** The version that one of the target's ReplicaSets runs. */
export function templateOf({ spec }: ReplicaSet, target: KubeObject): PodTemplate {
  return without(spec.template, [HASH_LABEL, ...stampsOf(target)]);
}

export function runsHeldTemplate(set: ReplicaSet, target: Deployment): boolean {
  return same(templateOf(set, target), heldTemplate(target));
}

/** Notes the stamps that a dry run has shown. `patch` is what that dry run asked to change in the template. */
export function noteStamps(target: Deployment, tried: Deployment, patch: Partial<PodTemplate> = {}): Effect[] {
  const found = rewrittenKeys(heldTemplate(target), tried.spec.template, patch);
  if (found.length === 0) return [];
  const annotations = { ...target.metadata.annotations, [STAMPS_ANNOTATION]: [...stampsOf(target), ...found].join() };
  return update(target, withMetadata(target, { annotations }));
}

/** Whether every pod is of the version that the target holds. A stamp that came under a pause hides that from Kubernetes. */
export function runsWhatItHolds(target: Deployment): boolean {
  const restamped = stampsOf(target).length > 0 && target.spec.paused === true && isObserved(target);
  return isRolledOut(target) || (restamped && triggerStateOf(target).stable === templateDigest(heldTemplate(target)));
}
