// Which version a target holds and serves, for rollbacks and for reports.

import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { type Deployment, isDeployment, type PodTemplate, type Service } from "../kubernetes/objects.ts";
import { pick, same } from "../kubernetes/values.ts";
import { byAge } from "../model/origin.ts";
import { type StoredRelease, targetKind } from "../model/release.ts";
import { portable } from "../ownership/copies.ts";
import { isRolledOut, templateDigest, triggerStateOf } from "../ownership/trigger-labels.ts";

export type Target = Deployment | Service;

/** A pod template, or a Service's spec. */
export type Version = object;

/** A target as it is now. Both are undefined if it does not exist. */
export interface LiveTarget {
  readonly target?: Target;
  /** What gets the traffic, which is not what the target holds while an edit is held. */
  readonly serving?: Version;
}

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

export function heldVersion(target: Target): Version {
  return isDeployment(target) ? target.spec.template : target.spec;
}

/** The version without what says nothing of the code that answers: a restart, or how a Service is exposed. */
export function comparableVersion({ spec }: { readonly spec: Pick<ReleaseSpec, "target"> }, version: Version): Version {
  if (targetKind(spec) === "Service") return portable(version as Service["spec"]);
  const { metadata } = version as PodTemplate;
  const annotations = pick(metadata?.annotations, (key) => key !== RESTARTED_AT);
  return { ...version, metadata: { ...metadata, annotations } };
}

export function sameVersion(release: Parameters<typeof comparableVersion>[0], a?: Version, b?: Version): boolean {
  return a !== undefined && b !== undefined && same(comparableVersion(release, a), comparableVersion(release, b));
}

/** Whether a paused Deployment has a template that its pods do not. */
export function holdsEdit(target: Deployment): boolean {
  const { stable } = triggerStateOf(target);
  const editedAtZero =
    !target.status?.replicas && stable !== undefined && stable !== templateDigest(target.spec.template);
  return target.spec.paused === true && (!isRolledOut(target) || editedAtZero);
}

/** What the target served when the last of these Releases to claim it left it, or serves under that Release now. */
export function lastReleased(releases: readonly StoredRelease[]): Version | undefined {
  const { templates, claim, ending } =
    releases
      .filter(({ status }) => status?.templates)
      .sort(byAge)
      .at(-1)?.status ?? {};
  const shipped = ending ? ending.phase === "Succeeded" : claim?.promoting;
  return shipped ? templates?.next : templates?.stable;
}

/** What serves, as far as the target and its Releases tell. */
export function servingVersion(target: Target | undefined, releases: readonly StoredRelease[]): Version | undefined {
  if (!target) return undefined;
  const held = isDeployment(target)
    ? holdsEdit(target)
    : releases.some(({ status }) => status?.phase !== "Succeeded" && same(status?.templates?.held, target.spec));
  return (held ? lastReleased(releases) : undefined) ?? heldVersion(target);
}
