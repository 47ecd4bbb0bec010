import { MARKING_ROUTERS } from "../../shared/adapters/routers/index.ts";

export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly statusSubresource: boolean;
  readonly countsGenerations: boolean;
  /** Custom resources take no strategic merge patch and no unconditional update. */
  readonly custom: boolean;
  /** Keeps no `managedFields`, which saves time where nothing reads them. */
  readonly untracked?: boolean;
}

export function customResource(apiVersion: string, kind: string, traits: Partial<Resource> = {}): Resource {
  const plural = `${kind.toLowerCase()}s`;
  const usual = { namespaced: true, statusSubresource: true, countsGenerations: true, custom: true };
  return { apiVersion, kind, plural, ...usual, ...traits };
}

function builtIn(apiVersion: string, kind: string, traits: Partial<Resource> = {}): Resource {
  return customResource(apiVersion, kind, { custom: false, ...traits });
}

export const KNOWN_RESOURCES: readonly Resource[] = [
  builtIn("v1", "Namespace", { namespaced: false, countsGenerations: false }),
  builtIn("v1", "Node", { namespaced: false, countsGenerations: false }),
  builtIn("v1", "Pod"),
  builtIn("v1", "Service", { countsGenerations: false }),
  builtIn("v1", "ConfigMap", { statusSubresource: false, countsGenerations: false }),
  builtIn("v1", "Secret", { statusSubresource: false, countsGenerations: false }),
  builtIn("v1", "Event", { statusSubresource: false, countsGenerations: false }),
  builtIn("v1", "ResourceQuota"),
  builtIn("v1", "PersistentVolumeClaim"),
  builtIn("policy/v1", "PodDisruptionBudget"),
  builtIn("autoscaling/v2", "HorizontalPodAutoscaler"),
  builtIn("apps/v1", "Deployment"),
  builtIn("apps/v1", "ReplicaSet"),
  builtIn("apps/v1", "StatefulSet"),
  builtIn("apps/v1", "DaemonSet"),
  builtIn("apps/v1", "ControllerRevision", { statusSubresource: false, countsGenerations: false }),
  builtIn("batch/v1", "Job"),
  builtIn("discovery.k8s.io/v1", "EndpointSlice", { statusSubresource: false }),
  builtIn("networking.k8s.io/v1", "Ingress", { plural: "ingresses" }),
  builtIn("networking.k8s.io/v1", "IngressClass", { plural: "ingressclasses", namespaced: false }),
  ...MARKING_ROUTERS.filter(({ kind }) => kind.kind !== "Ingress").map(({ kind: { apiVersion, kind, plural } }) =>
    customResource(apiVersion, kind, { plural }),
  ),
  customResource("baton.dev/v1", "Release"),
  customResource("baton.dev/v1", "ReleasePolicy", { plural: "releasepolicies" }),
  customResource("baton.dev/v1", "Campaign"),
];

export function groupOf({ apiVersion }: Resource): string | undefined {
  return apiVersion.includes("/") ? apiVersion.split("/")[0] : undefined;
}

/** The resources that one cluster serves. */
export class Catalog {
  readonly #byPlural = new Map<string, Resource[]>();
  readonly #byKind = new Map<string, Resource[]>();

  constructor(resources: readonly Resource[]) {
    for (const resource of resources) this.add(resource);
  }

  add(resource: Resource): Resource {
    this.#byPlural.set(resource.plural, [...(this.#byPlural.get(resource.plural) ?? []), resource]);
    this.#byKind.set(resource.kind, [...(this.#byKind.get(resource.kind) ?? []), resource]);
    return resource;
  }

  at(apiVersion: string, plural: string): Resource | undefined {
    return this.#byPlural.get(plural)?.find((resource) => resource.apiVersion === apiVersion);
  }

  /** Without `apiVersion`, the first resource of that kind. */
  of(kind: string, apiVersion?: string): Resource | undefined {
    return this.#byKind.get(kind)?.find((resource) => !apiVersion || resource.apiVersion === apiVersion);
  }
}
