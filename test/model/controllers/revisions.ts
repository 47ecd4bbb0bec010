// How a Deployment's template becomes a ReplicaSet, and how the two are matched up again.
import type { Labels } from "../../sandbox/objects.ts";
import { type Draft, encodeName } from "../api/revise.ts";
import { canonical, equal } from "../json.ts";
import type { Deployment, PodTemplate, ReplicaSet } from "../kinds.ts";
import { bounds, DESIRED_REPLICAS, type Family, grownSize, MAX_REPLICAS } from "./rollout.ts";

export const REVISION = "deployment.kubernetes.io/revision";
const HASH = "pod-template-hash";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export function runsTemplate({ spec: { template: running } }: ReplicaSet, template: PodTemplate): boolean {
  if (!equal(template.spec, running.spec)) return false;
  return equal(withHash(template, running.metadata?.labels?.[HASH] ?? "").metadata, running.metadata);
}

export function newReplicaSet(family: Family): Draft {
  const { metadata, spec, status } = family.deployment;
  const hash = hashOf(canonical(spec.template) + (status.collisionCount ?? ""));
  const template = withHash(spec.template, hash);
  const selector = { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH]: hash } };
  const annotations = { ...currentAnnotations(family), ...sizeAnnotations(family.deployment) };
  return {
    metadata: { name: `${metadata.name}-${hash}`, labels: template.metadata?.labels, annotations },
    spec: { replicas: grownSize(family), selector, template },
  };
}

/** The current ReplicaSet has the highest revision. It gains the Deployment's annotations and never loses one. */
export function currentAnnotations({ deployment, sets, current }: Family): Labels {
  const { [LAST_APPLIED]: _, ...inherited } = deployment.metadata.annotations ?? {};
  const revision = Math.max(1, ...sets.map((set) => revisionOf(set) + (set === current ? 0 : 1)));
  return { ...current?.metadata.annotations, ...inherited, [REVISION]: String(revision) };
}

export function sizeAnnotations(deployment: Deployment): Labels {
  return { [DESIRED_REPLICAS]: String(deployment.spec.replicas), [MAX_REPLICAS]: String(bounds(deployment).most) };
}

export function revisionOf({ metadata }: ReplicaSet): number {
  return Number(metadata.annotations?.[REVISION] ?? 0);
}

function withHash(template: PodTemplate, hash: string): PodTemplate {
  return { ...template, metadata: { ...template.metadata, labels: { ...template.metadata?.labels, [HASH]: hash } } };
}

/** FNV-1a. */
export function hashOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return encodeName(hash >>> 0, 7);
}
