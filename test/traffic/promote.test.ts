import { expect } from "vitest";
import { eventually } from "../e2e/harness/eventually.ts";
import { holdAt, service } from "../fixtures/workloads.ts";
import { ROUTED, releaseOf } from "./harness/manifests.ts";
import { request } from "./harness/request.ts";
import { testWithApp } from "./harness/test.ts";

const test = testWithApp().concurrent;

test("a routed canary gets each weight, up and down, and is promoted", async ({ app }) => {
  const weights = [5, 80, 10];
  const traffic = await app.serve();
  await app.start("v2", releaseOf("v2", weights.flatMap(holdAt), ROUTED));
  for (const [index, weight] of weights.entries()) {
    await app.paused("v2", 2 * index + 1);
    await traffic.expectShare(traffic.gateway, "v2", weight);
    expect([...traffic.service.versions]).toEqual(["v1"]);
    await app.baton("promote", "v2");
  }
  await app.ends("v2", "Succeeded");
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
});

test("a canary without a router gets its share by pod count, and is promoted", async ({ app }) => {
  const traffic = await app.serve();
  await app.start("v2", releaseOf("v2", [...holdAt(25), ...holdAt(100)]));
  await app.paused("v2", 1);
  for (const load of [traffic.gateway, traffic.service]) await traffic.expectShare(load, "v2", 25);
  await app.baton("promote", "v2");
  await app.paused("v2", 3);
  await traffic.expectOnly("v2");
  await app.baton("promote", "v2");
  await app.ends("v2", "Succeeded");
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
});

test("blue-green sends nothing to the new version before the switch", async ({ app }) => {
  const traffic = await app.serve({ replicas: 2 });
  await app.create(service({ name: "preview", app: "web" }));
  const blueGreen = { previewService: "preview", autoPromotionEnabled: false, scaleDownDelaySeconds: 2 };
  await app.start("v2", releaseOf("v2", [], { strategy: { blueGreen } }));
  await app.paused("v2", 1);
  const preview = await app.entrance("preview");
  await eventually(
    () => request(preview),
    ({ version }) => version === "v2",
  );
  await traffic.expectOnly("v1");
  expect([...traffic.gateway.versions, ...traffic.service.versions]).toEqual(["v1", "v1"]);

  await app.baton("promote", "v2");
  await app.ends("v2", "Succeeded");
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
});

test("a Service target moves to its primary, is split, and is promoted", async ({ app }) => {
  await app.deploy({ name: "next", version: "v2", replicas: 1 });
  const traffic = await app.serve({ replicas: 1 });
  const change = { patch: { spec: { selector: { app: "next" } } } };
  await app.start("v2", releaseOf("v2", holdAt(10), { ...ROUTED, target: { kind: "Service", name: "web" }, change }));
  await app.paused("v2", 1);
  await traffic.expectShare(traffic.gateway, "v2", 10);
  expect([...traffic.service.versions]).toEqual(["v1"]);

  await app.baton("promote", "v2");
  await app.ends("v2", "Succeeded");
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
});

test("a second version takes over from a canary that has traffic", async ({ app }) => {
  const traffic = await app.serve({ replicas: 2 });
  await app.start("v2", releaseOf("v2", holdAt(50), ROUTED));
  await app.paused("v2", 1);
  await eventually(() => traffic.gateway.versions.has("v2"));

  await app.start("v3", releaseOf("v3", holdAt(10), ROUTED));
  await app.ends("v2", "Superseded");
  await app.paused("v3", 1);
  await traffic.expectShare(traffic.gateway, "v2", 0);
  await traffic.expectShare(traffic.gateway, "v3", 10);
  await app.baton("promote", "v3");
  await app.ends("v3", "Succeeded");
  await traffic.expectOnly("v3");
  await traffic.expectNoLoss();
});

test("a canary that no node has room for says why within seconds", async ({ app }) => {
  const term = { labelSelector: { matchLabels: { app: "web" } }, topologyKey: "kubernetes.io/os" };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  await app.deploy({ replicas: 1 });
  await app.start("v2", releaseOf("v2", holdAt(50), { change: { patch: { spec: { affinity } } } }));
  const { stageSince, lastObservedAt } = await app.until("v2", ({ message }) =>
    /Unschedulable.*anti-affinity/.test(message),
  );
  expect(Date.parse(lastObservedAt) - Date.parse(stageSince)).toBeLessThan(20_000);
});
