// Several routes at once, and the routers that write more than one object.
import { expect } from "vitest";
import { parse } from "yaml";
import { bySubset, grpcRoute, httpRoute, nginxIngress, weightsOf } from "../fixtures/routes.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const entries = (...names: string[]) => names.map((name) => ({ [name]: { name: "web" } }));
const THREE = { routers: entries("httpRoute", "grpcRoute", "nginxIngress") };

async function setUp(shop, builders = [httpRoute, grpcRoute, nginxIngress]) {
  await shop.deploy({ replicas: 2 });
  return Promise.all(builders.map((build) => shop.apply(build(undefined, { namespace: shop.namespace }))));
}

async function weights(shop) {
  const [http, grpc, ingress, copy] = await Promise.all([
    shop.get("HTTPRoute", "web"),
    shop.get("GRPCRoute", "web"),
    shop.get("Ingress", "web"),
    shop.get("Ingress", "web-canary"),
  ]);
  return [weightsOf(http)[0], weightsOf(grpc)[0], weightsOf(ingress, copy)[0]];
}

/** Has admission refuse the updates of the namespace's HTTPRoutes for which `when` holds. Gives a way to end that. */
async function refuseRoutes(shop, when: string) {
  const apiVersion = "admissionregistration.k8s.io/v1";
  const metadata = { name: shop.namespace };
  const resourceRules = [
    {
      apiGroups: ["gateway.networking.k8s.io"],
      apiVersions: ["v1"],
      operations: ["UPDATE"],
      resources: ["httproutes"],
    },
  ];
  const refused = `request.namespace == '${shop.namespace}' && (has(object.metadata.labels) && 'probe' in object.metadata.labels || ${when})`;
  const validations = [{ expression: `!(${refused})`, message: "frozen by the edge team" }];
  await shop.kube.create({
    apiVersion,
    kind: "ValidatingAdmissionPolicy",
    metadata,
    spec: { matchConstraints: { resourceRules }, validations },
  });
  const binding = await shop.kube.create({
    apiVersion,
    kind: "ValidatingAdmissionPolicyBinding",
    metadata,
    spec: { policyName: metadata.name, validationActions: ["Deny"] },
  });
  const route = await shop.get("HTTPRoute", "web");
  const probe = () => shop.kube.patch(route, "merge", { metadata: { labels: { probe: "" } } }, { dryRun: true });
  await eventually(() =>
    probe().then(
      () => false,
      () => true,
    ),
  );
  return () => shop.kube.delete(binding);
}

test("three routes are shifted together, and all are given back", async ({ shop }) => {
  const originals = await setUp(shop);
  await shop.start("v2", canary([...holdAt(10), ...holdAt(60)], THREE));
  await shop.paused("v2", 1);
  expect(await weights(shop)).toEqual(Array(3).fill("web=90 web-canary=10"));
  await shop.delete("Ingress", "web-canary");
  await shop.command("PROMOTE", "v2");
  expect((await shop.paused("v2", 3)).weight.actual).toBe(60);
  expect(await weights(shop)).toEqual(Array(3).fill("web=40 web-canary=60"));
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  for (const { kind, spec } of originals) expect((await shop.get(kind, "web")).spec).toEqual(spec);
  await shop.expectNoTrace();
});

test("a route that refuses writes holds up no other's abort, and keeps its canary", async ({ shop }) => {
  await setUp(shop);
  await shop.start("v2", canary(holdAt(50), THREE));
  await shop.paused("v2");
  const mend = await refuseRoutes(shop, "true");
  await shop.command("ABORT", "v2");
  await shop.until("v2", ({ message }) => message.includes("frozen by the edge team"));
  expect(await weights(shop)).toEqual(["web=50 web-canary=50", "web=1", "web"]);
  expect(await shop.served("web-canary")).toEqual(["web:2"]);
  await mend();
  await shop.ends("v2", "Aborted");
  await shop.expectNoTrace();
});

test("a shape that admission would refuse is found before anything changes", async ({ shop }) => {
  await setUp(shop, [httpRoute]);
  await refuseRoutes(shop, "size(object.spec.rules) > 1");
  const staff = { setHeaderRoute: { name: "staff", match: { header: { name: "x-canary", value: "yes" } } } };
  const file = shop.releaseFile("v2", canary([{ setWeight: 10 }, staff], { routers: entries("httpRoute") }));
  expect(await shop.baton("plan", "-f", file)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/steps\[1\].*frozen by the edge team/),
  });
});

test("two header routes and a cookie fit a rule that replaces its prefix", async ({ shop }) => {
  await shop.deploy({ replicas: 2 });
  const filters = [
    { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/" } } },
  ];
  const original = await shop.apply(
    httpRoute([{ on: "cart", to: [{ name: "web" }], extra: { name: "cart", filters } }], { namespace: shop.namespace }),
  );
  const steps = ["a", "b"].map((name) => ({ setHeaderRoute: { name, match: { header: { name, value: "yes" } } } }));
  await shop.start(
    "v2",
    canary([...steps, ...holdAt(10)], { routers: entries("httpRoute"), stickiness: { cookie: "side" } }),
  );
  await shop.paused("v2");
  expect((await shop.get("HTTPRoute", "web")).spec.rules.map(({ matches }) => matches.length)).toEqual([1, 1, 1, 1, 1]);
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  expect((await shop.get("HTTPRoute", "web")).spec).toEqual(original.spec);
});

test.for(["PROMOTE", "ABORT"])(
  "a split by subset pins the subset and leaves the Service open, up to a %s",
  async (action, { shop }) => {
    await shop.deploy({ replicas: 2 });
    const { route, rule } = bySubset(undefined, { namespace: shop.namespace });
    const originals = [await shop.apply(route), await shop.apply(rule)];
    const { router } = parse((await shop.baton("init", "deploy/web")).stdout).spec;
    expect(router).toEqual({ istioVirtualService: { name: "web", destinationRule: "web" } });
    await shop.start("v2", canary(holdAt(10), { router }));
    const { claim, weight } = await shop.paused("v2");
    await shop.apply(rule);
    expect(weight.actual).toBe(10);
    await shop.comesToServe(["web:1", "web:1", "web:2"]);
    expect((await shop.get("VirtualService", "web")).spec.http[0].route).toEqual([
      { destination: { host: "web", subset: "all" }, weight: 90 },
      { destination: { host: "web", subset: "all-baton-canary" }, weight: 10 },
    ]);
    expect((await shop.get("DestinationRule", "web")).spec.subsets).toEqual([
      { name: "all", labels: { app: "web", "pod-template-hash": claim.stableHash } },
      { name: "all-baton-canary", labels: { app: "web", "pod-template-hash": claim.canaryHash } },
    ]);
    await shop.command(action, "v2");
    await shop.ends("v2", action === "ABORT" ? "Aborted" : "Succeeded");
    for (const { kind, spec } of originals) expect((await shop.get(kind, "web")).spec).toEqual(spec);
    await shop.expectNoTrace();
  },
);

test("a Service target is split through an Ingress", async ({ shop }) => {
  await setUp(shop, [nginxIngress]);
  await shop.deploy({ name: "next", replicas: 1, image: "web:2" });
  const change = { patch: { spec: { selector: { app: "next" } } } };
  await shop.start(
    "v2",
    canary(holdAt(10), { target: { kind: "Service", name: "web" }, change, routers: entries("nginxIngress") }),
  );
  await shop.paused("v2");
  expect(weightsOf(await shop.get("Ingress", "web"), await shop.get("Ingress", "web-canary"))).toEqual([
    "web-primary=90 web-canary=10",
  ]);
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(["web:2"], "web-primary");
  await shop.expectNoTrace();
});

test("init finds every route, and plan names those that are left out", async ({ shop }) => {
  await setUp(shop);
  expect(parse((await shop.baton("init", "deploy/web")).stdout).spec.routers).toEqual(THREE.routers);
  const { stdout } = await shop.baton(
    "plan",
    "-f",
    shop.releaseFile("v2", canary(holdAt(10), { routers: entries("grpcRoute") })),
  );
  expect(stdout.match(/\w+(?= \S+ also leads to Service web, and is not split)/g)).toEqual(["HTTPRoute", "Ingress"]);
});

test.for([
  [{ ...THREE, router: entries("httpRoute")[0] }, /spec.router: cannot stand beside spec.routers/],
  [{ routers: entries("httpRoute", "httpRoute") }, /routers\[1\].httpRoute: is listed twice/],
  [
    { routers: [{ istioVirtualService: { name: "web", destinationRule: "web" } }, ...entries("httpRoute")] },
    /give every route the same destinationRule/,
  ],
  [
    { ...THREE, stickiness: { cookie: "side" }, strategy: { canary: { steps: holdAt(10) } } },
    /spec.stickiness: GRPCRoute .* keep no cookies/,
  ],
  [{ ...THREE, stickiness: { cookie: "side" } }, /steps\[2\]: lowers the weight/],
  [{ stickiness: { cookie: "side" } }, /spec.stickiness: needs a router/],
] as const)("%j is refused", async ([more, refusal], { shop }) => {
  await setUp(shop);
  const file = shop.releaseFile("v2", canary([...holdAt(50), ...holdAt(10)], more));
  expect(await shop.baton("plan", "-f", file)).toMatchObject({ code: 2, stderr: expect.stringMatching(refusal) });
});
