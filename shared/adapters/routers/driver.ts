import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Backends, Router } from "../../core/model/router.ts";
import type { AwsAccess } from "../aws/access.ts";

export interface RouterAdapter extends Router {
  /** Why the route, as it is written now, has not taken effect yet. Undefined once it has. */
  verify(route: KubeObject, backends: Backends, aws: AwsAccess): Promise<string | undefined>;
}
