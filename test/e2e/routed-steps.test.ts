// How pods and traffic move together in a routed Release, and what holds a step up.
import { expect } from "vitest";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { canary, holdAt, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const routed = (steps, more = {}) => canary(steps, { router: { httpRoute: { name: "web" } }, ...more });
const weights = async (shop) => weightsOf(await shop.get("HTTPRoute", "web"));
const attach = (shop, name) => shop.patch("HTTPRoute", "web", { spec: { parentRefs: [{ name }] } });

async function setUp(shop, rules?) {
  await shop.deploy({ replicas: 2 });
  return shop.apply(httpRoute(rules, { namespace: shop.namespace }));
}

async function setCanaryReady(shop, status) {
  for (const { metadata, spec } of await shop.list("Pod")) {
    if (spec.containers[0].image !== "web:2") continue;
    const conditions = [{ type: "Ready", status }];
    await shop.patch("Pod", metadata.name, { status: { conditions } }, { subresource: "status" });
  }
}

test("setCanaryScale sizes the canary apart from its traffic, until it is told to match", async ({ shop }) => {
  await setUp(shop);
  const steps = [
    [{ setCanaryScale: { replicas: 3 } }, 3, "web=1"],
    [{ setWeight: 10 }, 3, "web=90 web-canary=10"],
    [{ setCanaryScale: { matchTrafficWeight: true } }, 1, "web=90 web-canary=10"],
  ] as const;
  await shop.start("v2", routed(steps.flatMap(([step]) => [step, { pause: {} }])));
  for (const [index, [, pods, split]] of steps.entries()) {
    if (index > 0) await shop.command("PROMOTE", "v2");
    await shop.paused("v2", 2 * index + 1);
    expect([(await shop.canary()).status.readyReplicas, await weights(shop)]).toEqual([pods, [split]]);
  }
});

test("a header route starts a pod for itself, and both go when a later step ends it", async ({ shop }) => {
  const original = await setUp(shop);
  const header = { name: "x-canary", value: "yes" };
  const steps = [{ name: "staff", match: { header } }, { name: "staff" }];
  await shop.start("v2", routed(steps.flatMap((setHeaderRoute) => [{ setHeaderRoute }, { pause: {} }])));
  await shop.paused("v2", 1);
  expect((await shop.get("HTTPRoute", "web")).spec.rules).toMatchObject([
    original.spec.rules[0],
    { matches: [{ headers: [{ type: "Exact", ...header }] }], backendRefs: [{ name: "web-canary" }] },
  ]);
  expect(await shop.served("web-canary")).toEqual(["web:2"]);

  await shop.command("PROMOTE", "v2");
  await shop.paused("v2", 3);
  expect((await shop.get("HTTPRoute", "web")).spec).toEqual(original.spec);
  expect((await shop.canary()).spec.replicas).toBe(0);
});

test("a weight that goes down moves traffic first, then drains, then removes pods", async ({ shop }) => {
  await setUp(shop);
  await shop.start("v2", routed([{ setWeight: 100 }, ...holdAt(10)], { drain: 8 }));
  const draining = await shop.until("v2", ({ stage }) => stage === "shrink");
  expect(await weights(shop)).toEqual(["web=90 web-canary=10"]);
  expect(await shop.served("web-canary")).toHaveLength(2);

  await eventually(
    () => shop.canary(),
    ({ spec }) => spec.replicas === 1,
  );
  expect(Date.now() - Date.parse(draining.stageSince)).toBeGreaterThanOrEqual(8000);
});

test("a canary that loses all its pods loses its traffic, and gets it back with them", async ({ shop }) => {
  await setUp(shop);
  await shop.start("v2", routed(holdAt(50)));
  await shop.paused("v2");
  await setCanaryReady(shop, "False");
  await shop.until("v2", ({ weight, message }) => weight.actual === 0 && /0 of 1 pods ready/.test(message));
  expect(await weights(shop)).toEqual(["web=1"]);

  await setCanaryReady(shop, "True");
  const { repairs } = await shop.until("v2", ({ weight }) => weight.actual === 50);
  expect(await weights(shop)).toEqual(["web=50 web-canary=50"]);
  expect(repairs, "Baton's own writes are not drift").toBeUndefined();
});

test("a route that is refused holds the Release before any pod starts, and aborts it at the deadline", async ({
  shop,
}) => {
  await setUp(shop);
  const { spec } = await attach(shop, "refusing");
  await shop.start("v2", routed(holdAt(50), { progressDeadline: 8 }));
  const reason = /refusing reports Accepted=False \(NotAllowedByListeners\)/;
  await shop.until("v2", ({ message, ending }) => reason.test(message) && !ending);
  expect((await shop.canary()).spec.replicas).toBe(0);
  expect((await shop.ends("v2", "Aborted")).message).toMatch(reason);
  expect((await shop.get("HTTPRoute", "web")).spec).toEqual(spec);
  await shop.expectNoTrace();
});

test("a Gateway that falls silent holds a shift, and cannot hold up the abort for ever", async ({ shop }) => {
  await setUp(shop);
  await shop.start("v2", routed([{ pause: {} }, { setWeight: 50 }], { progressDeadline: 8 }));
  await shop.paused("v2");
  await attach(shop, "silent");
  await shop.command("PROMOTE", "v2");
  const reason = /silent has not reported Accepted/;
  await shop.until("v2", ({ stage, message }) => stage === "shift" && reason.test(message));
  expect((await shop.ends("v2", "Aborted")).message).toMatch(reason);
  expect([await shop.image(), await weights(shop)]).toEqual(["web:1", ["web=1"]]);
  await shop.expectNoTrace();
});

test("a backend with no ready pod is never written into the route, and aborts at the deadline", async ({ shop }) => {
  const original = await setUp(shop);
  await shop.start("v2", routed(holdAt(50), { change: { images: { app: "web:unready" } }, progressDeadline: 8 }));
  await shop.until("v2", ({ message, ending }) => /0 of 1 pods ready/.test(message) && !ending);
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/readiness probe/);
  expect((await shop.get("HTTPRoute", "web")).metadata.generation).toBe(original.metadata.generation);
  await shop.expectNoTrace();
});

test("alsoPin keeps a Service off the canary, and one that is left out is warned about", async ({ shop }) => {
  await setUp(shop);
  for (const name of ["internal", "metrics"]) await shop.apply(service({ name, app: "web" }));
  await shop.start("v2", routed(holdAt(50), { alsoPin: ["internal"] }));
  expect((await shop.paused("v2")).warnings).toEqual([expect.stringMatching(/\/metrics also selects the pods/)]);
  await eventually(
    () => shop.served("metrics"),
    (images) => images.includes("web:2"),
  );
  expect(await shop.served("internal")).toEqual(["web:1", "web:1"]);

  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(["web:2", "web:2"], "internal");
  await shop.expectNoTrace();
});

test("a later step that the route is too coarse for is refused before anything changes", async ({ shop }) => {
  const shared = [
    { name: "web", weight: 2 },
    { name: "legacy", weight: 1 },
  ];
  const { metadata } = await setUp(shop, [{ to: shared }]);
  const target = await shop.get("Deployment", "web");
  await shop.start("v2", routed([{ setWeight: 50 }, { setWeight: 75 }]));
  expect(await shop.refusal()).toMatch(/steps\[1\].*too little to take 75% of/);
  expect((await shop.get("HTTPRoute", "web")).metadata.generation).toBe(metadata.generation);
  expect((await shop.get("Deployment", "web")).metadata.generation).toBe(target.metadata.generation);
  await shop.expectNoTrace();
});

test("a -canary Service that is not Baton's is refused, and left as it is", async ({ shop }) => {
  await setUp(shop);
  const foreign = await shop.apply(service({ name: "web-canary", app: "birds" }));
  await shop.start("v2", routed(holdAt(50)));
  expect(await shop.refusal()).toMatch(/web-canary exists and is not Baton's/);
  expect(await shop.get("Service", "web-canary")).toEqual(foreign);
});
