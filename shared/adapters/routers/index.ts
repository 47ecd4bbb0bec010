import type { RouterName } from "../../contract/release-spec.ts";
import { albIngress } from "./alb/index.ts";
import type { RouterAdapter } from "./driver.ts";
import { grpcRoute, httpRoute } from "./gateway/index.ts";
import { istioVirtualService } from "./istio/index.ts";

export const ROUTERS: Readonly<Record<RouterName, RouterAdapter>> = {
  httpRoute,
  grpcRoute,
  albIngress,
  istioVirtualService,
};
