import type { KubeClient } from "../../adapters/kube/client.ts";
import type { RouterDriver } from "../../adapters/routers/driver.ts";
import { ROUTERS, routerOf } from "../../adapters/routers/index.ts";
import type { Query } from "../../core/kubernetes/kinds.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import type { Route } from "../../core/model/router.ts";
import { routeRef } from "../../core/model/settings.ts";

export interface DrivenRoute extends Route {
  readonly router: RouterDriver;
}

export function routeQuery({ metadata, spec }: Proposal): Required<Omit<Query, "labels">> | undefined {
  const ref = routeRef(spec, metadata.namespace);
  return ref && { kind: ROUTERS[ref.router].kind, namespace: ref.namespace, name: ref.name };
}

export async function readRoute(kube: KubeClient, proposal: Proposal): Promise<DrivenRoute | undefined> {
  const [query, router] = [routeQuery(proposal), routerOf(proposal)];
  const object = query && (await kube.get(query.kind, query.namespace, query.name));
  return object && router && { object, router };
}
