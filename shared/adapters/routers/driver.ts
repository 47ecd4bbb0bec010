import type { Variables } from "../../core/analysis/variables.ts";
import type { Kind } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf } from "../../core/kubernetes/objects.ts";
import type { Rule } from "../../core/kubernetes/rbac.ts";
import type { Backends, Router, Split } from "../../core/model/router.ts";
import type { AwsAccess } from "../aws/access.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasStatus } from "../kube/errors.ts";

/** All that Baton knows about one kind of route. Nothing outside a router's folder asks which one a Release uses. */
export interface RouterDriver extends Router {
  /** The rights that it needs where Baton releases, and those that it needs in every namespace. */
  readonly rights: readonly Rule[];
  readonly clusterRights?: readonly Rule[];
  /** Where in the user's route a split is written, for the admission policy that keeps it through an apply. */
  readonly splitFields?: SplitFields;
  readonly subsets?: Router & { readonly splitFields: SplitFields };
  /** Where two routers have one kind: whether this object is this one's. */
  recognizes?(route: KubeObject): boolean;
  /** What else decides how the route serves the Services of `namespace`, for `check` and `warning`. */
  readNeighbours?(
    kube: KubeClient,
    route: KubeObject,
    namespace: string,
    splits: readonly Split[],
  ): Promise<KubeObject[]>;
  /** Why the route, as it is written now, has not taken effect yet. Undefined once it has. */
  verify(route: KubeObject, backends: Backends, aws: AwsAccess, kube: KubeClient): Promise<string | undefined>;
  /** For a load balancer with health checks of its own: why one of these Services cannot be given traffic yet. */
  checkHealth?(
    route: KubeObject,
    backends: Backends,
    services: readonly string[],
    aws: AwsAccess,
    kube: KubeClient,
  ): Promise<string | undefined>;
  /** The values of its `variables`. */
  readVariables?(route: KubeObject, backends: Backends, aws: AwsAccess): Promise<Variables>;
}

/** A problem with a route, as the user reads it. */
export function about(route: KubeObject, problem: string | undefined): string | undefined {
  return problem && `${nameOf(route)}: ${problem}`;
}

export interface SplitFields {
  readonly spec?: readonly string[];
  /** Prefixes of keys. */
  readonly annotations?: readonly string[];
}

/** A kind that the cluster lacks, or that an earlier `baton install` gave no right to, has no objects. */
export function listIfReadable(kube: KubeClient, kind: Kind, namespace?: string): Promise<KubeObject[]> {
  return kube.list(kind, { namespace }).catch((error) => (hasStatus(error, 403, 404) ? [] : Promise.reject(error)));
}

/** The objects in the namespace of the Services, and in the route's if that is another. */
export async function listNearby(
  kube: KubeClient,
  kind: Kind,
  route: KubeObject,
  namespace: string,
): Promise<KubeObject[]> {
  const namespaces = [...new Set([namespace, route.metadata.namespace])];
  return (await Promise.all(namespaces.map((each) => listIfReadable(kube, kind, each)))).flat();
}

export function ofKind<T extends KubeObject>(objects: readonly KubeObject[], { kind }: Kind): T[] {
  return objects.filter((object) => object.kind === kind) as T[];
}
