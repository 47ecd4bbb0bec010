import type { KubeClient } from "../../adapters/kube/client.ts";
import { ROUTERS } from "../../adapters/routers/index.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import { routeRef } from "../../core/model/settings.ts";
import type { Route } from "../../core/ownership/route-mark.ts";

export async function readRoute(kube: KubeClient, { metadata, spec }: Proposal): Promise<Route | undefined> {
  const ref = routeRef(spec, metadata.namespace);
  if (!ref) return undefined;
  const router = ROUTERS[ref.router];
  const object = await kube.get(router.kind, ref.namespace, ref.name);
  return object && { object, router };
}
