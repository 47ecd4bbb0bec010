import { expect } from "vitest";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { canary, deployment, holdAt, service } from "../fixtures/workloads.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const TO_GREEN = { patch: { spec: { selector: { app: "green" } } } };

function release(change, steps = holdAt(25)) {
  return canary(steps, { target: { kind: "Service", name: "web" }, change, router: { httpRoute: { name: "web" } } });
}

async function setUp(shop, spec = {}) {
  for (const name of ["blue", "green"]) await shop.apply(deployment({ name, replicas: 1, image: name }));
  await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  return shop.apply(service({ app: "blue", spec }));
}

const weights = async (shop) => weightsOf(await shop.get("HTTPRoute", "web"));

test.for([
  ["ClusterIP", {}],
  ["headless", { clusterIP: "None" }],
  ["NodePort", { type: "NodePort", externalTrafficPolicy: "Local" }],
  [
    "LoadBalancer",
    { type: "LoadBalancer", externalTrafficPolicy: "Local", loadBalancerSourceRanges: ["192.0.2.0/24"] },
  ],
  ["dual-stack", { ipFamilyPolicy: "PreferDualStack" }],
])("a %s Service is split between two copies and promoted", async ([, spec], { shop }) => {
  const original = await setUp(shop, spec);
  await shop.start("v2", release(TO_GREEN));
  expect((await shop.paused("v2")).weight).toEqual({ requested: 25, actual: 25 });
  expect(await weights(shop)).toEqual(["web-primary=75 web-canary=25"]);
  expect([await shop.served("web-primary"), await shop.served("web-canary")]).toEqual([["blue"], ["green"]]);
  const [primary, copy] = [await shop.get("Service", "web-primary"), await shop.get("Service", "web-canary")];
  for (const { spec: copied } of [primary, copy]) {
    expect(copied).toMatchObject({ type: "ClusterIP", ipFamilyPolicy: original.spec.ipFamilyPolicy });
    expect(copied.clusterIPs.length).toBe(original.spec.clusterIPs.length);
    expect(copied.ports[0].nodePort).toBeUndefined();
    expect(copied.clusterIP === "None").toBe(original.spec.clusterIP === "None");
  }

  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  const selector = { app: "green" };
  expect((await shop.get("Service", "web")).spec).toEqual({ ...original.spec, selector });
  expect(await shop.get("Service", "web-primary")).toMatchObject({
    metadata: { uid: primary.metadata.uid },
    spec: { ...primary.spec, selector },
  });
  expect(await weights(shop)).toEqual([expect.stringMatching(/^web-primary(=1)?$/)]);
  await shop.expectNoTrace();
});

test("an ExternalName Service is released without waiting for endpoints", async ({ shop }) => {
  await setUp(shop, { type: "ExternalName", externalName: "old.example", selector: undefined });
  await shop.start("v2", release({ patch: { spec: { externalName: "new.example" } } }, [{ setWeight: 50 }]));
  await shop.ends("v2", "Succeeded");
  for (const name of ["web", "web-primary"])
    expect((await shop.get("Service", name)).spec.externalName).toBe("new.example");
});

test("an edit of the target is found by its difference from the primary, and can be rolled back", async ({ shop }) => {
  await setUp(shop);
  await shop.start("adopt", release(undefined));
  await shop.ends("adopt", "Succeeded");
  await shop.apply(service({ app: "green" }));
  await shop.start("v2", release(undefined));
  await shop.paused("v2");
  expect(await shop.served("web-primary")).toEqual(["blue"]);
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(["green"], "web-primary");

  const { detail } = await shop.command("ROLLBACK", "v2");
  await shop.ends(detail.split(" ").at(-1), "Succeeded");
  for (const name of ["web", "web-primary"]) await shop.comesToServe(["blue"], name);
  await shop.expectNoTrace();
});

test("an abort leaves the target and the primary as they were", async ({ shop }) => {
  const original = await setUp(shop);
  await shop.start("v2", release(TO_GREEN));
  await shop.paused("v2");
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  expect((await shop.get("Service", "web")).spec).toEqual(original.spec);
  expect(await shop.served("web-primary")).toEqual(["blue"]);
  await shop.expectNoTrace();
});

test("a change that selects no pods never gets traffic", async ({ shop }) => {
  await setUp(shop);
  await shop.start("v2", { ...release({ patch: { spec: { selector: { app: "nobody" } } } }), progressDeadline: 5 });
  const { message, history } = await shop.ends("v2", "Aborted");
  expect(message).toMatch(/web-canary has too few ready endpoints/);
  expect(history.find(({ type }) => type === "step").weight.actual).toBe(0);
});
