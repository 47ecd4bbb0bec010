import type { Problem } from "../../contract/problems.ts";
import type { CanaryStep } from "../../contract/strategy.ts";
import type { Variables } from "../../core/analysis/variables.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import { nameOf } from "../../core/kubernetes/objects.ts";
import type { Rule } from "../../core/kubernetes/rbac.ts";
import type { Backends, Router } from "../../core/model/router.ts";
import type { AwsAccess } from "../aws/access.ts";
import type { KubeClient } from "../kube/client.ts";

/** All that Baton knows about one kind of route. Nothing outside a router's folder asks which one a Release uses. */
export interface RouterDriver extends Router {
  /** The rights that it needs where Baton releases, and those that it needs in every namespace. */
  readonly rights: readonly Rule[];
  readonly clusterRights?: readonly Rule[];
  /** Where in the user's route a split is written, for the admission policy that keeps it through an apply. */
  readonly splitFields?: SplitFields;
  /** Why the cluster cannot carry this step, where the route alone does not tell. Asked before anything changes. */
  checkStep?(kube: KubeClient, route: KubeObject, step: CanaryStep): Promise<Problem | undefined>;
  /** Why the route, as it is written now, has not taken effect yet. Undefined once it has. */
  verify(route: KubeObject, backends: Backends, aws: AwsAccess): Promise<string | undefined>;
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
