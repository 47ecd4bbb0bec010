import { ROUTERS } from "../../adapters/routers/index.ts";
import type { Watched } from "../../contract/release-status.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { HASH_LABEL, type PodTemplate } from "../../core/kubernetes/objects.ts";
import { changesAddress } from "../../core/kubernetes/reachability.ts";
import { SERVICE_NAME_LABEL } from "../../core/model/observed.ts";
import { claimOf, type Release, targetKind, templatesOf } from "../../core/model/release.ts";
import { routeRef } from "../../core/model/settings.ts";
import { OWNER_LABEL } from "../../core/ownership/marks.ts";
import type { Query } from "./read-cache.ts";

export type Sources = Readonly<Record<Watched | "allServices", Query | undefined>> & {
  readonly services: readonly Query[];
};

/** Where each part of a Release's world is, if its claim and its stage have that part. */
export function sourcesOf(release: Release): Sources {
  const { metadata, spec, status } = release;
  const { namespace } = metadata;
  const { backends, canary, canaryHash, previewService, selector, services } = claimOf(release);
  const route = backends && routeRef(spec, namespace);
  const behind = distinct([
    backends?.canary,
    ...(targetKind(spec) === "Service" ? [spec.target.name, backends?.stable] : []),
    ...(status.stage === "shift" || status.stage === "withdraw" ? services : []),
  ]);
  const named = (kind: Query["kind"], name: string): Query => ({ kind, namespace, name });
  const labelled = (kind: Query["kind"], labels: string): Query => ({ kind, namespace, labels });
  return {
    target: named(KINDS[targetKind(spec)], spec.target.name),
    canary: canary ? named(KINDS.Deployment, canary) : undefined,
    replicaSets: selector ? labelled(KINDS.ReplicaSet, selector) : undefined,
    pods: canaryHash ? labelled(KINDS.Pod, `${selector},${HASH_LABEL}=${canaryHash}`) : undefined,
    endpoints:
      behind.length > 0 ? labelled(KINDS.EndpointSlice, `${SERVICE_NAME_LABEL} in (${behind.join(",")})`) : undefined,
    route: route && { kind: ROUTERS[route.router].kind, namespace: route.namespace, name: route.name },
    allServices: needsAllServices(release) ? labelled(KINDS.Service, `!${OWNER_LABEL}`) : undefined,
    services: distinct([...services, previewService, backends?.stable, backends?.canary]).map((name) =>
      named(KINDS.Service, name),
    ),
  };
}

/** Any Service may select a kept pod, or have come to depend since the claim on what the new template takes away. */
function needsAllServices(release: Release): boolean {
  const { spec, status } = release;
  if (status.stage === "remove") return spec.keepCanary === true;
  if (status.stage !== "promote" || targetKind(spec) === "Service") return false;
  const { stable, next } = templatesOf(release);
  return changesAddress(stable as PodTemplate, next as PodTemplate);
}

function distinct(names: readonly (string | undefined)[]): string[] {
  return [...new Set(names)].filter((name) => name !== undefined);
}
