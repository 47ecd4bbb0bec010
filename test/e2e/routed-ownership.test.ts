// The route is the user's: what they put in it, before or during a Release, is there afterwards.

import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { scratchFile } from "../fixtures/cli.ts";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { canary, deployment, holdAt, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { dropPinGuards } from "./harness/policies.ts";
import { Shop } from "./harness/shop.ts";
import { sandbox, testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const route = (shop) => shop.get("HTTPRoute", "web");
const weights = async (shop) => weightsOf(await route(shop));
const routed = (weight, more = {}) => canary(holdAt(weight), { router: { httpRoute: { name: "web" } }, ...more });

async function pausedAt(shop, weight, rules?, metadata = {}) {
  await shop.deploy({ replicas: 2 });
  const original = await shop.apply(httpRoute(rules, { namespace: shop.namespace, ...metadata }));
  await shop.start("v2", routed(weight));
  await shop.paused("v2");
  return original;
}

async function finish(shop, action, name = "v2") {
  await shop.command(action, name);
  await shop.ends(name, action === "ABORT" ? "Aborted" : "Succeeded");
}

test("every rule and port is split, and filters, time-outs and annotations are kept", async ({ shop }) => {
  await shop.apply(service({ name: "static" }));
  const filters = [{ type: "RequestHeaderModifier", requestHeaderModifier: { set: [{ name: "x-shop", value: "1" }] } }];
  const rules = [
    { on: "api", to: [{ name: "web" }], extra: { filters, timeouts: { request: "5s" } } },
    { on: "admin", to: [{ name: "web", port: 81, extra: { filters } }] },
    { on: "assets", to: [{ name: "static" }] },
  ];
  const annotations = { "dns.example/ttl": "60" };
  const original = await pausedAt(shop, 20, rules, { annotations });
  const [api, admin, assets] = original.spec.rules;
  const split = ({ backendRefs: [stable], ...rule }) => ({
    ...rule,
    backendRefs: [
      { ...stable, weight: 80 },
      { ...stable, name: "web-canary", weight: 20 },
    ],
  });
  const during = await route(shop);
  expect(during.spec).toEqual({ ...original.spec, rules: [split(api), split(admin), assets] });
  expect(during.metadata.annotations).toMatchObject(annotations);

  await finish(shop, "PROMOTE");
  const after = await route(shop);
  expect([after.spec, after.metadata.annotations]).toEqual([original.spec, annotations]);
  await shop.expectNoTrace();
});

test("a rule that splits 70/30 with another Service keeps that 30", async ({ shop }) => {
  await shop.apply(service({ name: "legacy" }));
  const to = [
    { name: "web", weight: 70 },
    { name: "legacy", weight: 30 },
  ];
  await pausedAt(shop, 10, [{ to }]);
  expect(await weights(shop)).toEqual(["web=63 web-canary=7 legacy=30"]);
  await finish(shop, "ABORT");
  expect(await weights(shop)).toEqual(["web=70 legacy=30"]);
});

test("a rule that is added mid-release is split too, and is still there after an abort", async ({ shop }) => {
  const original = await pausedAt(shop, 20);
  const [added] = httpRoute([{ on: "new", to: [{ name: "web", weight: 5 }] }]).spec.rules;
  await shop.patch("HTTPRoute", "web", { spec: { rules: [added, ...(await route(shop)).spec.rules] } });
  await eventually(
    () => weights(shop),
    (rules) => rules.join() === "web=80 web-canary=20,web=80 web-canary=20",
  );
  await finish(shop, "ABORT");
  expect((await route(shop)).spec.rules).toEqual([added, ...original.spec.rules]);
  await shop.expectNoTrace();
});

test.for([
  ["client-side", []],
  ["forced server-side", ["--server-side", "--force-conflicts"]],
])(
  "with no admission, a %s re-apply is repaired, and the next server-side apply has no conflict",
  async ([, flags], { shop }) => {
    const apply = (items, more) => {
      const file = scratchFile("app.yaml", { apiVersion: "v1", kind: "List", items });
      const access = ["--kubeconfig", sandbox.adminKubeconfig, "--cache-dir", dirname(file), "-n", shop.namespace];
      return promisify(execFile)(sandbox.kubectl, ["apply", "-f", file, ...access, ...more]);
    };
    const manifests = (image, on?) => [
      deployment({ replicas: 2, image }),
      service(),
      httpRoute([{ on, to: [{ name: "web" }] }], { namespace: shop.namespace }),
    ];
    await dropPinGuards(shop);
    await apply(manifests("web:1"), flags);
    await shop.start("v2", routed(20));
    await shop.paused("v2");
    const { generation } = (await route(shop)).metadata;

    await apply(manifests("web:1"), flags);
    await shop.until("v2", ({ repairs }) => repairs);
    // One write undid the split, and one put it back.
    const repaired = await eventually(
      () => route(shop),
      ({ metadata }) => metadata.generation === generation + 2,
    );
    expect(weightsOf(repaired)).toEqual(["web=80 web-canary=20"]);
    await shop.comesToServe(["web:1", "web:1"]);

    await finish(shop, "PROMOTE");
    await shop.expectNoTrace();
    // Only a changed value can conflict, so this changes the fields that Baton wrote.
    await apply(manifests("web:3", "shop"), ["--server-side"]);
    expect(await shop.image()).toBe("web:3");
  },
);

test("a route in another namespace is split, but not for a Service of the same name there", async ({ shop }) => {
  const edge = await new Shop(sandbox).open();
  await edge.apply(service());
  await shop.deploy({ replicas: 2 });
  const rules = [{ to: [{ name: "web", namespace: shop.namespace }] }, { on: "local", to: [{ name: "web" }] }];
  const original = await edge.apply(httpRoute(rules, { namespace: edge.namespace }));
  await shop.start("v2", routed(20, { router: { httpRoute: { name: "web", namespace: edge.namespace } } }));
  await shop.paused("v2");
  expect(await weights(edge)).toEqual(["web=80 web-canary=20", "web=1"]);
  expect((await route(edge)).spec.rules[0].backendRefs[1].namespace).toBe(shop.namespace);

  await finish(shop, "ABORT");
  expect((await route(edge)).spec).toEqual(original.spec);
  await edge.expectNoTrace();
  await edge.close();
});

test("a Service whose name leaves no room for -canary gets a shorter copy", async ({ shop }) => {
  const name = "w".repeat(63);
  await shop.apply(service({ name, app: "web" }));
  await pausedAt(shop, 20, [{ to: [{ name }] }]);
  const [, copy] = (await route(shop)).spec.rules[0].backendRefs;
  expect(copy).toMatchObject({ name: expect.stringMatching(/^w+-\w+-canary$/), weight: 20 });
  expect(await shop.served(copy.name)).toEqual(["web:2"]);
  await finish(shop, "ABORT");
  await shop.expectNoTrace();
});

test("after an autoscaler shrank stable, an abort returns all traffic without waiting for pods", async ({ shop }) => {
  await pausedAt(shop, 90);
  await shop.patch("Deployment", "web", { spec: { replicas: 1 } }, { manager: "autoscaler", subresource: "scale" });
  await shop.until("v2", ({ pods }) => pods.stable.ready === 1);
  expect(await weights(shop)).toEqual(["web=10 web-canary=90"]);

  await shop.command("ABORT", "v2");
  await shop.until("v2", ({ abortedAt }) => abortedAt);
  expect(await weights(shop)).toEqual(["web=1"]);
  await shop.ends("v2", "Aborted");
  expect((await shop.get("Deployment", "web")).spec.replicas).toBe(1);
  await shop.comesToServe(["web:1"]);
});

test("two Releases share one route, and each gives back only its own part", async ({ shop }) => {
  await shop.deploy({ name: "cart", replicas: 1 });
  const both = [
    { name: "web", weight: 50 },
    { name: "cart", weight: 50 },
  ];
  const original = await pausedAt(shop, 20, [{ to: [{ name: "web" }] }, { on: "both", to: both }]);
  await shop.start("cart-v2", routed(50, { target: { name: "cart" } }));
  await shop.paused("cart-v2");
  expect(await weights(shop)).toEqual(["web=80 web-canary=20", "web=40 web-canary=10 cart=25 cart-canary=25"]);

  await finish(shop, "ABORT");
  expect(await weights(shop)).toEqual(["web=1", "web=50 cart=25 cart-canary=25"]);
  await finish(shop, "PROMOTE", "cart-v2");
  expect((await route(shop)).spec).toEqual(original.spec);
  for (const { status } of await shop.list("Release")) expect(status.repairs).toBeUndefined();
  await shop.expectNoTrace();
});
