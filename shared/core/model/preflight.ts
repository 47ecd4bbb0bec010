import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Catalog } from "../analysis/checks.ts";
import type { Deployment, Pod, ReplicaSet, Service } from "../kubernetes/objects.ts";
import type { Route } from "../ownership/route-mark.ts";
import type { Marked } from "../release/leftovers.ts";
import type { StoredRelease } from "./release.ts";

/** A Release, or one that is only being planned. */
export interface Proposal {
  readonly metadata: { readonly namespace: string; readonly name: string; readonly uid: string };
  readonly spec: ReleaseSpec;
}

/** All that is looked at before a claim. */
export interface Preflight {
  readonly target?: Deployment | Service;
  /** The target with the change, as a dry run on the API server gave it back. */
  readonly changed?: Deployment | Service;
  readonly replicaSets: readonly ReplicaSet[];
  /** The namespace's Services, less Baton's canaries. */
  readonly services: readonly Service[];
  /** The pods of each Service that might be pinned. */
  readonly servicePods: Readonly<Record<string, readonly Pod[]>>;
  readonly route?: Route;
  /** The target's other Releases, and any that have a mark on what this one needs. */
  readonly releases: readonly StoredRelease[];
  /** What dead owners of those marks left behind. */
  readonly leftovers: Marked;
  readonly catalog: Catalog;
  /** False under per-namespace RBAC, whose rights vanish before a namespace's objects do. */
  readonly clusterWide: boolean;
}
