// Whole Releases through the routers that report in the cluster. The ALB's are in routed-alb.test.ts.
import { expect } from "vitest";
import { ROUTE_BUILDERS, weightsOf } from "../fixtures/routes.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const ROUTERS = ["httpRoute", "grpcRoute", "istioVirtualService"] as const;

async function started(shop, router, steps, more = {}) {
  await shop.deploy({ replicas: 2 });
  const original = await shop.apply(ROUTE_BUILDERS[router](undefined, { namespace: shop.namespace }));
  await shop.start("v2", canary(steps, { router: { [router]: { name: "web" } }, ...more }));
  return { original, route: () => shop.get(original.kind, "web") };
}

test.for(ROUTERS)("%s gives exactly 1% to a canary of two replicas, and promotes it", async (router, { shop }) => {
  const { original, route } = await started(shop, router, holdAt(1));
  expect((await shop.paused("v2")).weight).toEqual({ requested: 1, actual: 1 });
  expect(weightsOf(await route())).toEqual(["web=99 web-canary=1"]);
  expect([await shop.served("web"), await shop.served("web-canary")]).toEqual([["web:1", "web:1"], ["web:2"]]);

  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(["web:2", "web:2"]);
  expect((await route()).spec).toEqual(original.spec);
  await shop.expectNoTrace();
});

test.for(ROUTERS)(
  "an abort takes a weight, matches and a mirror off %s before the canary goes",
  async (router, { shop }) => {
    const steps = [
      { setHeaderRoute: { name: "staff", match: { header: { name: "X-Canary", value: "yes" } } } },
      { setHeaderRoute: { name: "beta", match: { cookie: { name: "beta", value: "1" } } } },
      { setMirrorRoute: { percent: 25 } },
      ...holdAt(50),
    ];
    const { original, route } = await started(shop, router, steps, { drain: 4 });
    await shop.paused("v2");
    const split = await route();
    const rules = split.spec.rules ?? split.spec.http;
    // Istio takes the first rule that matches, and Gateway API the most specific.
    const [matching, weighted] = split.kind === "VirtualService" ? [0, 1] : [1, 0];
    expect(weightsOf(split)[weighted]).toBe("web=50 web-canary=50");
    expect(weightsOf(split)[matching]).toMatch(/^web-canary(=1)?$/);
    for (const text of ["x-canary", "beta=1"]) expect(JSON.stringify(rules[matching])).toContain(text);
    expect(rules[weighted]).toMatchObject(
      split.kind === "VirtualService"
        ? { mirror: { host: "web-canary" }, mirrorPercentage: { value: 25 } }
        : { filters: [{ requestMirror: { backendRef: { name: "web-canary" }, percent: 25 } }] },
    );

    await shop.command("ABORT", "v2");
    await shop.until("v2", ({ stage }) => stage === "drain");
    expect((await route()).spec).toEqual(original.spec);
    expect(await shop.served("web-canary")).toEqual(["web:2", "web:2"]);
    await shop.ends("v2", "Aborted");
    expect(await shop.served()).toEqual(["web:1", "web:1"]);
    await shop.expectNoTrace();
  },
);
