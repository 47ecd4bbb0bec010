// What the controllers make of objects beside a route, as their own source has it.
import { describe, expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { albIngress, httpRoute, virtualService, weightsOf } from "../../fixtures/routes.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";
import { drive, STICKY, WEB } from "./drive.ts";

const object = (kind: string, spec: object, metadata = {}) => ({
  kind,
  metadata: { namespace: "shop", name: "web", ...metadata },
  spec,
});
const alb = (entries: object) =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [`alb.ingress.kubernetes.io/${key}`, value]));
const servedBy = (controllerName: string, route = httpRoute()) => ({
  ...route,
  status: { parents: [{ parentRef: route.spec.parentRefs[0], controllerName }] },
});
const binding = (targetType: string) =>
  object("TargetGroupBinding", { serviceRef: { name: "web", port: 80 }, targetType });

describe.each([
  [
    "httpRoute",
    httpRoute(),
    (name) => object("BackendTLSPolicy", { targetRefs: [{ group: "", kind: "Service", name }] }),
  ],
  [
    "httpRoute",
    servedBy("gateway.k8s.aws/alb"),
    (name) => object("TargetGroupConfiguration", { targetReference: { name } }),
  ],
  [
    "istioVirtualService",
    virtualService(),
    (name) => object("DestinationRule", { host: `${name}.shop.svc.cluster.local`, trafficPolicy: {} }),
  ],
])("what is attached to a Service of an %s by name (%#)", (name, route, attachedTo) => {
  it("must cover the canary too", () => {
    const { check } = drive(ROUTERS[name]);
    expect(check(route, {}, [attachedTo("web")])).toMatch(
      /applies to Service web by name, and would miss web-canary; /,
    );
    expect(check(route, {}, [attachedTo("web"), attachedTo("web-canary")])).toBeUndefined();
    expect(check(route, {}, [attachedTo("api")])).toBeUndefined();
  });

  it("must cover a Service target's primary", () => {
    const { check } = drive(ROUTERS[name], { ...WEB, stable: "web-primary", replaces: "web" });
    expect(check(route, {}, [attachedTo("web"), attachedTo("web-canary")])).toMatch(/would miss web-primary/);
  });
});

describe("an Application Load Balancer", () => {
  const { check, set, restore } = drive(ROUTERS.albIngress);
  const nodePort = object("Service", { type: "NodePort" });
  const stickyAction = [
    { to: [{ name: "web" }], extra: { targetGroupStickinessConfig: { enabled: true, durationSeconds: 60 } } },
  ];

  it.each([
    [{}, [nodePort], true],
    [{ "target-type": "ip" }, [nodePort], false],
    [{}, [nodePort, binding("ip")], false],
    [{ "target-type": "ip" }, [nodePort, binding("instance")], true],
    [{}, [object("Service", { type: "ClusterIP" })], false],
  ])("is refused only with instance targets (%#)", (annotations, neighbours, refused) => {
    const problem = check(albIngress(undefined, { annotations: alb(annotations) }), {}, neighbours) ?? "";
    expect(problem).toMatch(refused ? /instance targets.*target-type: ip/ : /^$/);
  });

  it("needs a sticky action for a sticky target group", () => {
    const service = object(
      "Service",
      {},
      { annotations: alb({ "target-group-attributes": "slow_start.duration_seconds=30,stickiness.enabled=true" }) },
    );
    expect(check(albIngress(), {}, [service])).toMatch(/add "targetGroupStickinessConfig"/);
    expect(check(albIngress(stickyAction), {}, [service])).toBeUndefined();
  });

  it("takes the canary's group out of a sticky action to bring its clients back", () => {
    const split = set(albIngress(stickyAction), { weight: 10 });
    expect(weightsOf(set(split, { weight: 0, withdrawn: true }).route)).toEqual(["web"]);
    expect(weightsOf(set(albIngress(), { weight: 0, withdrawn: true }).route)).toEqual(["web=100 web-canary=0"]);
  });

  it("is made sticky for maxAge, and not for longer than it can be", () => {
    const split = set(albIngress(), { weight: 10, sticky: STICKY });
    expect(Object.values(split.route.metadata.annotations)[0]).toContain(
      '"targetGroupStickinessConfig":{"enabled":true,"durationSeconds":3600}',
    );
    expect(restore(split).route).toStrictEqual(albIngress());
    expect(check(albIngress(), { weight: 10, sticky: { ...STICKY, maxAgeSeconds: 604_801 } })).toMatch(/7d at most/);
  });

  it("warns of a namespace whose pods get no readiness gate", () => {
    const warning = (labels) =>
      ROUTERS.albIngress.warning(albIngress(), [object("Namespace", {}, { name: "shop", labels })]);
    expect(warning({})).toMatch(/kubectl label namespace shop elbv2.k8s.aws\/pod-readiness-gate-inject=enabled$/);
    expect(warning({ "elbv2.k8s.aws/pod-readiness-gate-inject": "enabled" })).toBeUndefined();
  });

  it("is not emptied by a swap of its Service's selector", async () => {
    const shop = await modelShop();
    const { spec } = binding("ip");
    await shop.apply({
      apiVersion: "elbv2.k8s.aws/v1beta1",
      kind: "TargetGroupBinding",
      metadata: { name: "k8s-web" },
      spec,
    });
    const plan = (release) => shop.baton("plan", "-f", shop.releaseFile("v2", release));
    for (const swapping of [canary(holdAt(100)), canary([], { strategy: { blueGreen: {} } })])
      expect(await plan(swapping)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("would empty its load balancer's target group"),
      });
    expect((await plan(canary(holdAt(25)))).code).toBe(0);
  });
});

it.each([
  ["linkerd.io/policy-controller", /^$/],
  ["example.com/gateway", /has not reported Accepted/],
])("a status of %s with the group core and no generation", async (controllerName, pending) => {
  const plain = httpRoute(undefined, { generation: 3 });
  const parentRef = { kind: "Service", name: "web", port: 80 };
  const conditions = ["Accepted", "ResolvedRefs"].map((type) => ({ type, status: "True" }));
  const status = {
    parents: [{ controllerName, conditions, parentRef: { ...parentRef, group: "core", namespace: "shop" } }],
  };
  const route = { ...plain, spec: { ...plain.spec, parentRefs: [{ ...parentRef, group: "" }] }, status };
  expect((await ROUTERS.httpRoute.verify(route, WEB, {})) ?? "").toMatch(pending);
});
