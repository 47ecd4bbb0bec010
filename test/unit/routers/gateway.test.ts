import { describe, expect, it } from "vitest";
import type { GatewayRoute, ParentRef, Rule } from "../../../shared/adapters/routers/gateway/route.ts";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { ObjectCondition } from "../../../shared/core/kubernetes/objects.ts";
import type { Routed } from "../../../shared/core/model/router.ts";
import { grpcRoute, httpRoute, type RuleSketch, weightsOf } from "../../fixtures/routes.ts";
import { BY_COOKIE, BY_HEADER, drive, WEB } from "./drive.ts";

const { set, restore, check, share } = drive(ROUTERS.httpRoute);
const rulesOf = ({ route }: Routed): readonly Rule[] => (route as GatewayRoute).spec.rules ?? [];
const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));

const to = [{ name: "web" }];
const tagging = { type: "RequestHeaderModifier", requestHeaderModifier: { add: [{ name: "via", value: "edge" }] } };
const auditing = { type: "RequestMirror", requestMirror: { backendRef: { name: "audit", port: 80 } } };
const headerTest = { type: "Exact", name: "x-canary", value: "yes" };

describe("backends", () => {
  it("has no canary at weight 0", () => {
    expect(set(set(httpRoute(), { weight: 30 }), { weight: 0 })).toStrictEqual({ route: httpRoute(), memo: {} });
  });

  it("keeps filters and time-outs, and copies the backend's own filters", () => {
    const extra = { filters: [tagging], timeouts: { request: "5s" } };
    const route = httpRoute([{ to: [{ name: "web", extra: { filters: [tagging] } }], extra }]);
    const split = set(route, { weight: 10 });
    expect(rulesOf(split)).toMatchObject([{ ...extra, backendRefs: [{ filters: [tagging] }, { filters: [tagging] }] }]);
    expect(restore(split).route).toStrictEqual(route);
  });

  it("tells the Service from its namesakes", () => {
    const namesakes = [{ namespace: "other" }, { kind: "ServiceImport" }, { group: "example.com" }];
    expect(share(httpRoute(namesakes.map((extra) => ({ to: [{ name: "web", extra }] }))))).toBeUndefined();
  });

  it("finds the Service from a route in another namespace", () => {
    const route = httpRoute([{ on: "a", to }, { to: [{ name: "web", namespace: "shop" }] }], { namespace: "edge" });
    const split = set(route, { weight: 10, mirror: 100 });
    expect(weightsOf(split.route)).toEqual(["web=1", "web=90 web-canary=10"]);
    const canary = { name: "web-canary", namespace: "shop" };
    expect(rulesOf(split)[1]).toMatchObject({
      backendRefs: [{}, canary],
      filters: [{ requestMirror: { backendRef: canary } }],
    });
  });

  it("remembers the weights of two rules with the same matches", () => {
    const route = httpRoute([{ to: [{ name: "web", weight: 2 }] }, { to: [{ name: "web", weight: 3 }] }]);
    expect(restore(set(route, { weight: 10 })).route).toStrictEqual(route);
  });
});

describe("matches", () => {
  it("adds a last rule with the source's settings and one more header", () => {
    const extra = { filters: [tagging, auditing], timeouts: { request: "5s" } };
    const split = set(httpRoute([{ on: "a", to, extra }, { to: [{ name: "api" }] }]), { matches: [BY_HEADER] });
    expect(weightsOf(split.route)).toEqual(["web=1", "api=1", "web-canary=1"]);
    expect(rulesOf(split)[2]).toMatchObject({ ...extra, matches: [{ path: { value: "/a" }, headers: [headerTest] }] });
    expect(rulesOf(split)[2]).not.toHaveProperty("name");
    expect(share(split)).toBe(0);
  });

  it("matches a whole cookie among others", () => {
    const [byHeader, byCookie] = rulesOf(set(httpRoute(), { matches: [BY_HEADER, BY_COOKIE] }))[1]?.matches ?? [];
    expect(byHeader?.headers).toEqual([headerTest]);
    expect(byCookie?.headers).toMatchObject([{ type: "RegularExpression", name: "cookie" }]);
    const pattern = new RegExp(byCookie?.headers?.[0]?.value ?? "");
    const cookies = ["track=v1.2", "a=b; track=v1.2; c=d", "backtrack=v1.2", "track=v1.23", "track=v1x2"];
    expect(cookies.filter((cookie) => pattern.test(cookie))).toEqual(cookies.slice(0, 2));
  });

  it("gives copies of named rules names of their own", () => {
    const route = httpRoute(["a", "b"].map((on) => ({ on, to, extra: { name: on.repeat(253) } })));
    const names = rulesOf(set(route, { matches: [BY_HEADER] })).map(({ name = "" }) => name);
    expect(new Set(names).size).toBe(4);
    for (const name of names) expect(name).toMatch(/^[a-z0-9-]{1,253}$/);
  });

  it("follows an edit to the source rule", () => {
    const split = set(httpRoute(), { matches: [BY_HEADER] });
    const rules = rulesOf(split).with(0, { ...rulesOf(split)[0], filters: [tagging] });
    const edited = { ...split.route, spec: { rules } };
    expect(rulesOf(set(edited, { matches: [BY_HEADER] }))).toMatchObject(times(2, () => ({ filters: [tagging] })));
  });

  it("narrows a gRPC rule that has no matches", () => {
    const split = drive(ROUTERS.grpcRoute).set(grpcRoute(), { matches: [BY_HEADER] });
    expect(rulesOf(split).map(({ matches }) => matches)).toEqual([undefined, [{ headers: [headerTest] }]]);
  });

  it("refuses a header that the rule already tests", () => {
    const route = httpRoute([{ to, extra: { matches: [{ headers: [{ name: "X-CANARY", value: "no" }] }] } }]);
    expect(check(route, { matches: [BY_HEADER] })).toMatch(/spec.rules\[0\] already matches on the header "x-canary"/);
    expect(set(route, { matches: [BY_HEADER] }).route).toStrictEqual(route);
  });
});

describe("mirror", () => {
  it("goes beside the user's, and not on the rule for matches", () => {
    const route = httpRoute([{ to, extra: { filters: [auditing] } }]);
    const split = set(route, { mirror: 25, matches: [BY_HEADER] });
    const backendRef = { group: "", kind: "Service", name: "web-canary", port: 80 };
    expect(rulesOf(split).map(({ filters }) => filters)).toEqual([
      [auditing, { type: "RequestMirror", requestMirror: { backendRef, percent: 25 } }],
      [auditing],
    ]);
    expect(restore(split).route).toStrictEqual(route);
  });

  it("gives no percent for all requests", () => {
    expect(rulesOf(set(httpRoute(), { mirror: 100 }))[0]?.filters?.[0]?.requestMirror).not.toHaveProperty("percent");
  });
});

describe("limits", () => {
  const paths = (count: number) => ({ matches: times(count, (i) => ({ path: { type: "Exact", value: `/${i}` } })) });
  const headers = times(16, (i) => ({ name: `h${i}`, value: "1" }));

  it.each<[string, RuleSketch[]]>([
    ["18 rules", times(9, (i) => ({ on: `r${i}`, to }))],
    ["66 matches in one rule", [{ to, extra: paths(33) }]],
    ["132 matches", times(2, () => ({ to, extra: paths(22) }))],
    ["17 headers in one match", [{ to, extra: { matches: [{ headers }] } }]],
    ["17 backends in one rule", [{ to: [{ name: "web", weight: 100 }, ...times(15, (i) => ({ name: `s${i}` }))] }]],
    ["17 filters in one rule", [{ to, extra: { filters: times(16, () => auditing) } }]],
  ])("refuses a split that makes %s", (count, rules) => {
    expect(check(httpRoute(rules))).toBeUndefined();
    expect(check(httpRoute(rules), { weight: 10, matches: [BY_HEADER, BY_COOKIE], mirror: 5 })).toContain(
      `have ${count},`,
    );
  });

  it("does not count its own rules twice", () => {
    const { route } = set(httpRoute(times(8, (i) => ({ on: `r${i}`, to }))), { matches: [BY_HEADER] });
    expect(check(route, { matches: [BY_HEADER] })).toBeUndefined();
  });
});

describe("verify", () => {
  const edge = { name: "edge" };
  const good = (observedGeneration = 2): ObjectCondition[] =>
    ["Accepted", "ResolvedRefs"].map((type) => ({ type, status: "True", observedGeneration }));

  function verify(parentRefs: ParentRef[], reports: [ParentRef, ObjectCondition[]][], namespace = "shop") {
    const parents = reports.map(([parentRef, conditions]) => ({ parentRef, conditions }));
    const route: GatewayRoute = {
      ...httpRoute([], { generation: 2, namespace }),
      spec: { parentRefs },
      status: { parents },
    };
    return ROUTERS.httpRoute.verify(route, WEB, {});
  }

  it("passes once every parent reports both conditions, however it spells the reference", async () => {
    const spelt = { ...edge, group: "gateway.networking.k8s.io", kind: "Gateway", namespace: "shop" };
    expect(
      await verify(
        [edge],
        [
          [spelt, good()],
          [{ name: "former" }, []],
        ],
      ),
    ).toBeUndefined();
  });

  it("waits for the current generation", async () => {
    expect(await verify([edge], [[edge, good(1)]])).toMatch(
      /Gateway shop\/edge has not reported Accepted for generation 2/,
    );
  });

  it("waits for both conditions and for every section", async () => {
    const https = { ...edge, sectionName: "https" };
    expect(await verify([edge], [[edge, good().slice(0, 1)]])).toMatch(/has not reported ResolvedRefs/);
    expect(await verify([edge, https], [[edge, good()]])).toMatch(/\(section https\) has not reported/);
  });

  it("passes on the controller's reason, with what a ReferenceGrant needs", async () => {
    const refused = {
      type: "ResolvedRefs",
      status: "False",
      reason: "RefNotPermitted",
      message: "no grant",
      observedGeneration: 2,
    };
    expect(await verify([edge], [[edge, [refused]]], "gateways")).toBe(
      "HTTPRoute gateways/web: Gateway gateways/edge reports ResolvedRefs=False (RefNotPermitted): no grant; " +
        "the ReferenceGrant in shop must cover the Service web-canary as well as web",
    );
  });

  it("does not pass a route that nothing serves", async () => {
    expect(await verify([], [])).toMatch(/no parentRefs/);
  });
});
