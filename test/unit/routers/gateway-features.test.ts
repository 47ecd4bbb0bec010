import { expect, test } from "vitest";
import { modelShop } from "../../fixtures/model-shop.ts";
import { httpRoute } from "../../fixtures/routes.ts";
import { canary } from "../../fixtures/workloads.ts";

const API = "gateway.networking.k8s.io/v1";
const named = (...names) => names.map((name) => ({ name }));

test.for([
  [named("HTTPRoute"), 100, /steps\[0\]: .* GatewayClass edge does not support HTTPRouteRequestMirror/],
  [named("HTTPRouteRequestMirror"), 10, /does not support HTTPRouteRequestPercentageMirror; mirror 100%/],
  [named("HTTPRouteRequestMirror"), 100, /^$/],
  [["HTTPRouteRequestMirror", "HTTPRouteRequestPercentageMirror"], 10, /^$/],
  [undefined, 10, /^$/],
])("a class with the features %j and a mirror of %d%%", async ([supportedFeatures, percent, refusal]) => {
  const shop = await modelShop();
  const route = httpRoute(undefined, { namespace: shop.namespace });
  const [{ name, namespace = shop.namespace }] = route.spec.parentRefs;
  await shop.apply(route);
  await shop.apply({
    apiVersion: API,
    kind: "Gateway",
    metadata: { name, namespace },
    spec: { gatewayClassName: "edge" },
  });
  const created = await shop.kube.create({ apiVersion: API, kind: "GatewayClass", metadata: { name: "edge" } });
  await shop.kube.update({ ...created, status: { supportedFeatures } }, { subresource: "status" });
  const spec = canary([{ setMirrorRoute: { percent } }], { router: { httpRoute: { name: "web" } } });
  expect((await shop.baton("plan", "-f", shop.releaseFile("v2", spec))).stderr).toMatch(refusal);
});
