import { KINDS, type KindName } from "../../shared/core/kubernetes/kinds.ts";
import type { KubeObject, Metadata } from "../../shared/core/kubernetes/objects.ts";

export type Manifest = KubeObject & Readonly<Record<string, unknown>>;

/** On everything that `baton install` applies. */
export const INSTALLED_LABELS = { "app.kubernetes.io/part-of": "baton" } as const;

export function manifest(name: KindName, metadata: Metadata, body: object): Manifest {
  const { apiVersion, kind } = KINDS[name];
  return { apiVersion, kind, metadata: { ...metadata, labels: { ...metadata.labels, ...INSTALLED_LABELS } }, ...body };
}
