import type { AttemptEntry } from "../../contract/history.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Claim, Templates } from "../../contract/release-status.ts";
import type {
  HorizontalPodAutoscaler,
  PersistentVolumeClaim,
  PodDisruptionBudget,
  ResourceQuota,
} from "../kubernetes/neighbours.ts";
import type { KubeObject, Pod, Service } from "../kubernetes/objects.ts";
import type { Revisions, Target } from "./observed.ts";
import type { StoredRelease } from "./release.ts";
import type { Backends, Route } from "./router.ts";

/** A Release, or one that is only being planned. */
export interface Proposal {
  readonly metadata: { readonly namespace: string; readonly name: string; readonly uid: string };
  readonly spec: ReleaseSpec;
}

/** All that is looked at before a claim. */
export interface Preflight extends Revisions {
  readonly target?: Target;
  /** The target with the change, as a dry run on the API server gave it back. */
  readonly changed?: Target;
  /** The driver's `trialRevision` as a dry run gave it back, or the API server's refusal. */
  readonly trial?: KubeObject | string;
  /** The namespace's Services, less Baton's canaries. */
  readonly services: readonly Service[];
  /** The pods of each Service that might be pinned. */
  readonly servicePods: Readonly<Record<string, readonly Pod[]>>;
  readonly routes: readonly Route[];
  /** The namespace's, where they matter to the Release. Null if Baton may not list them. */
  readonly budgets?: readonly PodDisruptionBudget[] | null;
  readonly autoscalers?: readonly HorizontalPodAutoscaler[] | null;
  /** The target's other Releases, and any that have a mark on what this one needs. */
  readonly releases: readonly StoredRelease[];
  /** What dead owners of those marks left behind. */
  readonly leftovers: Marked;
  readonly catalog: Catalog;
  /** False under per-namespace RBAC, whose rights vanish before a namespace's objects do. Only a claim asks. */
  readonly clusterWide?: boolean;
}

export interface ProviderTraits {
  /** How far behind the present it reads, in milliseconds. */
  readonly lag: number;
  /** Its key in the config, such as `prometheus`. */
  readonly kind?: string;
  /** Whether the query itself says how far back to look. */
  readonly windowInQuery: boolean;
}

/** What the installation's config offers to a Release. */
export interface Catalog {
  readonly providers: Readonly<Record<string, ProviderTraits>>;
  readonly hooks: readonly string[];
}

export const EMPTY_CATALOG: Catalog = { providers: {}, hooks: [] };

/** Objects that bear a mark. */
export interface Marked {
  readonly objects: readonly KubeObject[];
  readonly routes: readonly Route[];
  /** By uid, for each target whose pods a clean-up may have to replace. */
  readonly revisions?: Readonly<Record<string, Revisions>>;
}

/** What a Release would take hold of, once it has been checked against the cluster. */
export interface ValidClaim {
  readonly claim: Claim;
  readonly templates: Templates;
  readonly warnings: readonly string[];
  /** Why the promotion will start new pods, where nobody asked for that. */
  readonly rollsBecause?: string;
  /** The Services that the route must be able to split between, if it takes part. */
  readonly backends?: Backends;
  /** For a version that runs already: the Services that a claim would name if it did not. */
  readonly reach?: Pick<Claim, "services" | "previewService" | "backends" | "tested">;
  readonly found: AttemptEntry["found"];
  /** The new version is what runs already, so there is nothing for the steps to test. */
  readonly identical: boolean;
  /** Not even the target needs a write. */
  readonly nothingToDo: boolean;
}

const MAX_FOUND_CHARACTERS = 4096;

/** An object for the history: who it was, and its spec unless that is large. */
export function asFound({ kind, metadata }: KubeObject, details: object): Record<string, unknown> {
  const { namespace, name, uid, resourceVersion } = metadata;
  const small = JSON.stringify(details).length <= MAX_FOUND_CHARACTERS;
  return { kind, namespace, name, uid, resourceVersion, ...(small && details) };
}

/** What tells whether a Release is a copy, and whether the version that its original shipped still runs. */
export type Precedents = Pick<Preflight, "releases" | "target"> & Revisions;

/** What limits the pods of a namespace, and the routes that may lead to them. Only `plan` reads it. */
export interface Room {
  readonly quotas: readonly ResourceQuota[];
  readonly volumeClaims: readonly PersistentVolumeClaim[];
  readonly routes?: readonly Route[];
}
