import type { KubeClient, ListQuery } from "../../shared/adapters/kube/client.ts";
import { ifStatus } from "../../shared/adapters/kube/errors.ts";
import { KINDS, type Kind } from "../../shared/core/kubernetes/kinds.ts";
import type { KubeObject } from "../../shared/core/kubernetes/objects.ts";
import { selectorQuery } from "../../shared/core/kubernetes/selectors.ts";
import { FIELD_MANAGER } from "../../shared/core/ownership/marks.ts";
import { apiVersionOf, servedMutatingVersion } from "./admission.ts";
import { INSTALLED_LABELS, type Manifest } from "./manifest.ts";

const INSTALLED_KINDS: readonly Kind[] = Object.values(KINDS).filter(({ apiVersion }) =>
  /^(apiextensions|admissionregistration|rbac)\./.test(apiVersion),
);

/** What an install of any version or with any options has applied. */
export async function findInstalled(
  kube: KubeClient,
  manifests: readonly Manifest[],
  kinds?: readonly Kind[],
): Promise<KubeObject[]> {
  const labels = selectorQuery({ matchLabels: INSTALLED_LABELS });
  const labelled = await Promise.all(
    (kinds ?? (await servedKinds(kube))).map((kind) => listIfServed(kube, kind, { labels })),
  );
  // Other software is called Baton too, and may use the same label.
  const isOurs = ({ metadata }: KubeObject): boolean =>
    manifests.some((each) => each.metadata.name === metadata.name) ||
    (metadata.managedFields ?? []).some(
      (entry) => entry.manager === FIELD_MANAGER && Reflect.get(entry, "operation") === "Apply",
    );
  return labelled.flat().filter(isOurs);
}

async function servedKinds(kube: KubeClient): Promise<Kind[]> {
  const version = (await servedMutatingVersion(kube)) ?? "v1";
  return INSTALLED_KINDS.map((kind) =>
    kind.kind.startsWith("Mutating") ? { ...kind, apiVersion: apiVersionOf(version) } : kind,
  );
}

/** A kind that the cluster does not serve has no objects. */
export function listIfServed<T extends KubeObject>(kube: KubeClient, kind: Kind, query: ListQuery = {}): Promise<T[]> {
  return kube.list<T>(kind, query).catch(ifStatus(404, []));
}

export function describeObject({ kind, metadata }: KubeObject): string {
  return `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`;
}
