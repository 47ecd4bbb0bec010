import type { RouterName } from "../../contract/release-spec.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import type { Router } from "../../core/model/router.ts";
import { routeRefs } from "../../core/model/settings.ts";
import { albIngress } from "./alb/index.ts";
import type { RouterDriver } from "./driver.ts";
import { grpcRoute, httpRoute } from "./gateway/index.ts";
import { istioVirtualService } from "./istio/index.ts";
import { nginxIngress } from "./nginx/index.ts";

export const ROUTERS: Readonly<Record<RouterName, RouterDriver>> = {
  httpRoute,
  grpcRoute,
  albIngress,
  istioVirtualService,
  nginxIngress,
};

type MarkingRouter = Router & Pick<RouterDriver, "recognizes" | "splitFields">;

/** The routers of all the objects that a split is written to. */
export const MARKING_ROUTERS: readonly MarkingRouter[] = Object.values(ROUTERS).flatMap((router) =>
  [router, router.subsets ?? []].flat(),
);

export function routersOf({ spec }: Pick<Proposal, "spec">): RouterDriver[] {
  return routeRefs(spec, "").map(({ router }) => ROUTERS[router]);
}

/** The router of an object in the cluster, which must be of a kind that has one. */
export function routerFor(object: KubeObject): Router {
  return MARKING_ROUTERS.find(
    ({ kind, recognizes }) => kind.kind === object.kind && (recognizes?.(object) ?? true),
  ) as Router;
}
