import type { TargetRef } from "../../contract/release-spec.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type StoredRelease, targetKind } from "../../core/model/release.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { KubeClient } from "./client.ts";

export function getRelease(kube: KubeClient, namespace: string, name: string): Promise<StoredRelease | undefined> {
  return kube.get(KINDS.Release, namespace, name);
}

export async function releasesOf(kube: KubeClient, namespace: string, target: TargetRef): Promise<StoredRelease[]> {
  const named = await kube.list<StoredRelease>(KINDS.Release, { namespace, fields: `spec.target.name=${target.name}` });
  return named.filter(({ spec }) => targetKind(spec) === targetKind({ target }));
}

/** Every Release that is in flight or has only just finished, however long the history is. */
export function unarchivedReleases(kube: KubeClient, namespace?: string, cached = false): Promise<StoredRelease[]> {
  return kube.list(KINDS.Release, { namespace, fields: "status.archived!=true", cached });
}

export async function policiesOf(kube: KubeClient, namespace: string, target: TargetRef): Promise<Policy[]> {
  const named = await kube.list<Policy>(KINDS.ReleasePolicy, { namespace, fields: `spec.target.name=${target.name}` });
  return named.filter(({ spec }) => targetKind(spec) === targetKind({ target }));
}
