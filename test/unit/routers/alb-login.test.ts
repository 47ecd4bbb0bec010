import { expect, test } from "vitest";
import { parse } from "yaml";
import { albIngress as router } from "../../../shared/adapters/routers/alb/index.ts";
import { checkRoutes } from "../../../shared/core/traffic/preflight.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { albIngress } from "../../fixtures/routes.ts";
import { canary, holdAt, service } from "../../fixtures/workloads.ts";
import { drive, WEB } from "./drive.ts";

const alb = (entries: object) =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [`alb.ingress.kubernetes.io/${key}`, value]));
const OIDC = alb({ "auth-type": "oidc", "auth-idp-oidc": '{"secretName":"idp"}' });
const ROUTER = { router: { albIngress: { name: "web" } } };
const SERVICE_TARGET = {
  target: { kind: "Service", name: "web" },
  change: { patch: { spec: { selector: { v: "2" } } } },
};

function checking(object, annotations: object, backends = WEB) {
  const services = [{ kind: "Service", metadata: { namespace: "shop", name: backends.stable, annotations }, spec: {} }];
  const proposal = { metadata: { namespace: "shop", name: "v2", uid: "u" }, spec: canary(holdAt(10), ROUTER) };
  return () => checkRoutes(proposal, { routes: [{ object, router }], services }, backends);
}

test.for([
  ["Deployment", {}],
  ["Service", SERVICE_TARGET],
] as const)("a %s whose Service has the login is refused until the Ingress has it", async ([, more]) => {
  const shop = await modelShop();
  const { namespace } = shop;
  await shop.apply({ ...service(), metadata: { name: "web", annotations: OIDC } });
  await shop.apply(albIngress(undefined, { namespace }));
  const file = shop.releaseFile("v2", canary(holdAt(10), { ...ROUTER, ...more }));
  expect(await shop.baton("plan", "-f", file)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Service .*web sets the login of .*auth-type.*on the Ingress/),
  });
  await shop.apply(albIngress(undefined, { namespace, annotations: OIDC }));
  expect((await shop.baton("plan", "-f", file)).code).toBe(0);
});

test.for([
  ["a narrower scope", alb({ "auth-scope": "staff" })],
  ["no login", alb({ "auth-type": "none" })],
] as const)("a Service that asks for %s than its Ingress is refused too", ([, annotations]) => {
  expect(checking(albIngress(undefined, { annotations: OIDC }), annotations)).toThrow("sets the login");
});

test("so is a primary's login, and one that an earlier Release's split hides", () => {
  const primary = { ...WEB, stable: "web-primary", replaces: "web" };
  expect(checking(albIngress([{ to: [{ name: "web-primary" }] }]), OIDC, primary)).toThrow("sets the login");
  expect(checking(drive(router).set(albIngress(), { weight: 10 }).route, OIDC)).toThrow("sets the login");
});

test("annotations that have no effect before the release are not in its way", () => {
  const shared = albIngress([{ to: ["web", "legacy"].map((name) => ({ name, weight: 50 })) }]);
  expect(checking(shared, OIDC)).not.toThrow();
  expect(checking(albIngress(), alb({ "auth-type": "none", "auth-scope": "staff" }))).not.toThrow();
});

test("the edit for a plain Ingress carries a backend's conditions and transforms over to its action", () => {
  const [conditions, transforms] = ['[{"field":"source-ip"}]\n', '[{"type":"url-rewrite"}]'];
  const annotations = alb({ "conditions.web": conditions, "transforms.web": transforms });
  const spec = { defaultBackend: { service: { name: "web", port: { number: 80 } } } };
  const problem = drive(router).check({ ...albIngress([], { annotations }), spec });
  expect(parse(problem?.split("make this edit once:\n")[1] ?? "")["metadata.annotations"]).toMatchObject(
    alb({ "conditions.web-80": conditions, "transforms.web-80": transforms }),
  );
});
