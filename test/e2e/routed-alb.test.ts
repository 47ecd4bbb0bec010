// Whole Releases through an ALB Ingress, whose effect shows only in the ELBv2 API.
import { afterAll, expect, vi } from "vitest";
import { parse } from "yaml";
import { albIngress, weightsOf } from "../fixtures/routes.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { type AlbWorld, startElbv2 } from "../stand-ins/elbv2.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

let world: () => Promise<AlbWorld>;
const elbv2 = await startElbv2(() => world());
vi.stubEnv("AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2", elbv2.url);
afterAll(() => elbv2.stop());

/** The stand-in is one load balancer, so the tests that reach it take turns. */
let lastTurn: Promise<unknown> = Promise.resolve();
function takeTurn(onTestFinished): Promise<unknown> {
  const previous = lastTurn;
  lastTurn = new Promise((resolve) => onTestFinished(resolve));
  return previous;
}

const routed = (steps, more = {}) => canary(steps, { router: { albIngress: { name: "web" } }, ...more });
const ingress = (shop) => shop.get("Ingress", "web");

async function setUp(shop) {
  await shop.deploy({ replicas: 2 });
  await shop.apply(albIngress(undefined, { namespace: shop.namespace }));
  const status = { loadBalancer: { ingress: [{ hostname: "shop.elb.example" }] } };
  return shop.patch("Ingress", "web", { status }, { subresource: "status" });
}

/** From now on the load balancer follows the Ingress and finds the canary healthy, but for `faults`. */
function balance(shop, faults: Partial<AlbWorld> = {}) {
  world = async () => ({
    ingress: await ingress(shop),
    health: { web: ["healthy"], "web-canary": ["healthy"] },
    ...faults,
  });
}

const heldBy = (shop, reason) => shop.until("v2", ({ message }) => reason.test(message));

test("a step waits for the target group, then its health, then its weight", async ({ shop, onTestFinished }) => {
  const original = await setUp(shop);
  await takeTurn(onTestFinished);
  balance(shop, { lagging: original });
  await shop.start("v2", routed(holdAt(1)));
  await heldBy(shop, /not yet to \[web-canary:80=0, web:80=100\]/);
  const prepared = await ingress(shop);
  expect(weightsOf(prepared)).toEqual(["web=100 web-canary=0"]);
  expect((await shop.canary()).spec.replicas).toBe(0);

  balance(shop, { health: { web: ["healthy"], "web-canary": ["initial"] } });
  await heldBy(shop, /web-canary has no healthy target \(initial\)/);
  expect(weightsOf(await ingress(shop))).toEqual(["web=100 web-canary=0"]);

  balance(shop, { ingress: prepared });
  expect((await heldBy(shop, /not yet to \[web-canary:80=1, web:80=99\]/)).step).toBe(0);

  balance(shop);
  expect((await shop.paused("v2")).weight).toEqual({ requested: 1, actual: 1 });

  balance(shop, { health: { web: ["initial"], "web-canary": ["healthy"] } });
  await shop.command("PROMOTE", "v2");
  await heldBy(shop, /group of web has no healthy target/);
  expect(weightsOf(await ingress(shop))).toEqual(["web=99 web-canary=1"]);
  balance(shop);
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(["web:2", "web:2"]);
  expect((await ingress(shop)).metadata.annotations).toEqual(original.metadata.annotations);
  await shop.expectNoTrace();
});

test("an abort keeps the canary until the last listener has let go of it", async ({ shop, onTestFinished }) => {
  const original = await setUp(shop);
  await takeTurn(onTestFinished);
  balance(shop);
  await shop.start("v2", routed(holdAt(50)));
  await shop.paused("v2");

  balance(shop, { lagging: await ingress(shop) });
  await shop.command("ABORT", "v2");
  expect((await heldBy(shop, /not yet to \[web-canary:80=0, web:80=100\]/)).phase).toBe("Aborting");
  expect(await shop.served("web-canary")).toEqual(["web:2"]);

  balance(shop);
  await shop.ends("v2", "Aborted");
  expect((await ingress(shop)).metadata.annotations).toEqual(original.metadata.annotations);
  await shop.expectNoTrace();
});

test.for([
  ["setHeaderRoute", { name: "staff", match: { header: { name: "x-canary", value: "yes" } } }],
  ["setMirrorRoute", { percent: 10 }],
])("%s is refused before the steps ahead of it change anything", async ([step, value], { shop }) => {
  const original = await setUp(shop);
  await shop.start("v2", routed([{ setWeight: 10 }, { [step]: value }]));
  expect(await shop.refusal()).toMatch(new RegExp(`steps\\[1\\].*remove the ${step} step`));
  expect(await ingress(shop)).toEqual(original);
  await shop.expectNoTrace();
});

test("plan prints the edit that a plain Ingress needs, and passes once it is made", async ({ shop }) => {
  await shop.deploy({ replicas: 2 });
  const pointingAt = (backend, annotations?) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "web", annotations },
    spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
  });
  await shop.apply(pointingAt({ service: { name: "web", port: { number: 80 } } }));
  const file = shop.releaseFile("v2", routed(holdAt(1)));
  const { code, stderr } = await shop.baton("plan", "-f", file);
  expect(code).toBe(2);

  const edit = parse(stderr.split("make this edit once:\n")[1]);
  await shop.apply(pointingAt(edit["spec.rules[0].http.paths[0].backend"], edit["metadata.annotations"]));
  expect(await shop.baton("plan", "-f", file)).toMatchObject({ code: 0, stdout: expect.stringMatching(/ 1 +1%/) });
});
