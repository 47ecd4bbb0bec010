import type { RouterName } from "../../contract/release-spec.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import { routeRef } from "../../core/model/settings.ts";
import { albIngress } from "./alb/index.ts";
import type { RouterDriver } from "./driver.ts";
import { grpcRoute, httpRoute } from "./gateway/index.ts";
import { istioVirtualService } from "./istio/index.ts";

export const ROUTERS: Readonly<Record<RouterName, RouterDriver>> = {
  httpRoute,
  grpcRoute,
  albIngress,
  istioVirtualService,
};

export function routerOf({ spec }: Pick<Proposal, "spec">): RouterDriver | undefined {
  const ref = routeRef(spec, "");
  return ref && ROUTERS[ref.router];
}
