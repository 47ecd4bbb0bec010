import { expect } from "vitest";
import { eventually } from "../e2e/harness/eventually.ts";
import { holdAt } from "../fixtures/workloads.ts";
import type { App } from "./harness/app.ts";
import { ROUTED, releaseOf } from "./harness/manifests.ts";
import { testWithApp } from "./harness/test.ts";
import type { Traffic } from "./harness/traffic.ts";

const test = testWithApp().concurrent;

async function abortWithoutLoss(app: App, traffic: Traffic): Promise<void> {
  await app.baton("abort", "v2");
  await app.ends("v2", "Aborted");
  await traffic.expectOnly("v1");
  await traffic.expectNoLoss();
}

test.for([
  ["routed", ROUTED],
  ["by pod count", {}],
  ["routed and rolling", { ...ROUTED, promotion: "rolling" }],
])("an abort in the middle of a promotion, %s", async ([, more], { app }) => {
  // One pod at a time, and slowly, so that the abort finds the target running both versions.
  const spec = { minReadySeconds: 5, strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } };
  const traffic = await app.serve({ replicas: 3, spec });
  await app.start("v2", releaseOf("v2", [{ setWeight: 25 }], more));
  await app.until("v2", ({ phase }) => phase === "Promoting");
  await eventually(
    () => app.get("Deployment", "web"),
    ({ status }) => status.readyReplicas > 3,
  );
  await app.baton("abort", "v2");
  await app.until("v2", ({ stage }) => stage === "revert");
  await app.ends("v2", "Aborted");
  await traffic.expectOnly("v1");
  await traffic.expectNoLoss();
});

test.for([
  ["a routed 10%", 10, ROUTED],
  ["a routed 100%", 100, ROUTED],
  ["50% by pod count", 50, {}],
  ["100% by selector", 100, {}],
])("an abort at %s", async ([, weight, more], { app }) => {
  const traffic = await app.serve({ replicas: 2 });
  await app.start("v2", releaseOf("v2", holdAt(weight), more));
  await app.paused("v2", 1);
  await traffic.expectShare(traffic.gateway, "v2", weight);
  await abortWithoutLoss(app, traffic);
});

test("an abort while the canary starts", async ({ app }) => {
  const traffic = await app.serve({ replicas: 2, spec: { minReadySeconds: 5 } });
  await app.start("v2", releaseOf("v2", holdAt(50), ROUTED));
  await app.until("v2", ({ stage, pods }) => stage === "scale" && pods.canary.desired > 0);
  await abortWithoutLoss(app, traffic);
  expect([...traffic.gateway.versions, ...traffic.service.versions]).toEqual(["v1", "v1"]);
});

// No mirror step: Gateway API makes mirrors optional, and Traefik answers 500 on a rule that has one.
test("an abort at header and cookie steps, where only marked requests reach the canary", async ({ app }) => {
  const traffic = await app.serve({ replicas: 2 });
  const steps = [
    { setHeaderRoute: { name: "staff", match: { header: { name: "X-Canary", value: "yes" } } } },
    { setHeaderRoute: { name: "beta", match: { cookie: { name: "beta", value: "1" } } } },
    { pause: {} },
  ];
  await app.start("v2", releaseOf("v2", steps, ROUTED));
  await app.paused("v2", 2);
  expect([...traffic.gateway.versions]).toEqual(["v1"]);
  await traffic.expectShare(traffic.gateway, "v2", 100, { "x-canary": "yes" });
  await traffic.expectShare(traffic.gateway, "v2", 100, { cookie: "theme=dark; beta=1" });
  await traffic.expectShare(traffic.gateway, "v2", 0, { "x-canary": "no", cookie: "beta=10" });
  await abortWithoutLoss(app, traffic);
});

test("an abort after blue-green's switch", async ({ app }) => {
  const traffic = await app.serve({ replicas: 2 });
  await app.start("v2", releaseOf("v2", [], { strategy: { blueGreen: { scaleDownDelaySeconds: 600 } } }));
  await app.until("v2", ({ stage }) => stage === "pause");
  await traffic.expectOnly("v2");
  await abortWithoutLoss(app, traffic);
});
