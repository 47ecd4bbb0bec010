import { describe, expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { Rule, VirtualService } from "../../../shared/adapters/routers/istio/route.ts";
import type { Routed } from "../../../shared/core/model/router.ts";
import { virtualService, weightsOf } from "../../fixtures/routes.ts";
import { API, BY_COOKIE, BY_HEADER, drive, WEB } from "./drive.ts";

const { set, restore, check, share } = drive(ROUTERS.istioVirtualService);
const httpOf = ({ route }: Routed): readonly Rule[] => (route as VirtualService).spec.http ?? [];
const to = [{ name: "web" }];

describe("destinations", () => {
  it.each([
    ["shop", "web", "web-canary"],
    ["shop", "web.shop.svc.cluster.local", "web-canary.shop.svc.cluster.local"],
    ["edge", "web.shop.svc.corp.example", "web-canary.shop.svc.corp.example"],
  ])("from %s, splits the host %s", (namespace, host, canary) => {
    const split = set(virtualService([{ to: [{ name: host }] }], { namespace }), { weight: 10 });
    expect(weightsOf(split.route)).toEqual([`${host}=90 ${canary}=10`]);
  });

  it.each([
    ["edge", "web"],
    ["shop", "web.other.svc.cluster.local"],
    ["shop", "web.shop.example"],
  ])("from %s, leaves the host %s alone", (namespace, host) => {
    expect(share(virtualService([{ to: [{ name: host }] }], { namespace }))).toBeUndefined();
  });

  it("has no canary at weight 0", () => {
    expect(set(set(virtualService(), { weight: 30 }), { weight: 0 }).route).toStrictEqual(virtualService());
  });

  it("splits a lone destination at weight 0, since Istio sends it everything", () => {
    const route = virtualService([{ to: [{ name: "web", weight: 0 }] }]);
    expect(share(set(route, { weight: 10 }))).toBe(10);
    expect(restore(set(route, { weight: 10 })).route).toStrictEqual(route);
  });

  it("keeps the rule's settings, and copies the destination's headers", () => {
    const headers = { response: { set: { via: "mesh" } } };
    const extra = { timeout: "5s", retries: { attempts: 2 } };
    const split = set(virtualService([{ to: [{ name: "web", extra: { headers } }], extra }]), { weight: 10 });
    expect(httpOf(split)).toMatchObject([{ ...extra, route: [{ headers }, { headers }] }]);
  });

  it("splits tcp and tls routes by weight only", () => {
    const rule = (weight: number) => [{ route: [{ destination: { host: "web" }, weight }] }];
    const route = { ...virtualService(), spec: { tcp: rule(2), tls: rule(3) } };
    const split = set(route, { weight: 10, matches: [BY_HEADER], mirror: 5 });
    expect(split).toStrictEqual(set(route, { weight: 10 }));
    expect(weightsOf(split.route)).toEqual(["web=90 web-canary=10", "web=90 web-canary=10"]);
    expect(restore(split).route).toStrictEqual(route);
    expect(check(route, { weight: 10 })).toBeUndefined();
    expect(check(route, { mirror: 5 })).toMatch(/only tcp or tls routes/);
  });

  it("refuses a subset, and never copies one", () => {
    const route = virtualService([{ to: [{ name: "web", extra: { destination: { host: "web", subset: "v1" } } }] }]);
    expect(check(route)).toMatch(/spec.http\[0\] uses the subset "v1" .* in destinationRule/);
    expect(set(route, { weight: 10 }).route).toStrictEqual(route);
  });
});

describe("matches", () => {
  it("adds a rule just before each source", () => {
    const route = virtualService([
      { on: "a", to, extra: { timeout: "5s" } },
      { on: "b", to: [{ name: "api" }] },
      { to },
    ]);
    const split = set(route, { matches: [BY_HEADER, BY_COOKIE] });
    expect(weightsOf(split.route)).toEqual(["web-canary", "web", "api", "web-canary", "web"]);
    expect(httpOf(split)[0]).toMatchObject({
      timeout: "5s",
      match: [
        { uri: { prefix: "/a" }, headers: { "x-canary": { exact: "yes" } } },
        { uri: { prefix: "/a" }, headers: { cookie: { regex: expect.stringContaining("track=v1\\.2") } } },
      ],
    });
    expect(httpOf(split)[0]?.name).not.toBe(httpOf(split)[3]?.name);
  });

  it("gives way to a rule that the user puts before the source", () => {
    const split = set(virtualService(), { matches: [BY_HEADER] });
    const http = httpOf(split).toSpliced(1, 0, { name: "new", route: [{ destination: { host: "api" } }] });
    const edited = { ...split.route, spec: { http } };
    expect(weightsOf(set(edited, { matches: [BY_HEADER] }).route)).toEqual(["api", "web-canary", "web"]);
  });

  it("refuses a header that Istio would ignore", () => {
    expect(check(virtualService(), { matches: [{ header: { name: "Method", value: "GET" } }] })).toMatch(/ignores/);
  });
});

describe("mirror", () => {
  it("copies a share of requests to the canary", () => {
    const split = set(virtualService(), { mirror: 25 });
    const mirror = { host: "web-canary", port: { number: 80 } };
    expect(httpOf(split)).toMatchObject([{ mirror, mirrorPercentage: { value: 25 } }]);
    expect(check(split.route, { mirror: 50 })).toBeUndefined();
  });

  it("leaves a shared rule's mirror to the Release that has it", () => {
    const shared = virtualService([{ to: ["web", "api"].map((name) => ({ name, weight: 50 })) }]);
    const { route } = drive(ROUTERS.istioVirtualService, API).set(shared, { mirror: 5 });
    expect(check(route, { mirror: 25 })).toMatch(/already has a mirror/);
    expect(set(route, { mirror: 25 }).route).toStrictEqual(route);
    expect(restore(route).route).toStrictEqual(route);
  });

  it.each([{ mirror: { host: "audit" } }, { mirrors: [{ destination: { host: "audit" } }] }])(
    "refuses to replace %j",
    (extra) => {
      const route = virtualService([{ to, extra }]);
      expect(check(route, { weight: 10 })).toBeUndefined();
      expect(check(route, { mirror: 25 })).toMatch(/spec.http\[0\] already has a mirror/);
      expect(set(route, { mirror: 25 }).route).toStrictEqual(route);
    },
  );
});

describe("verify", () => {
  const verify = (status: VirtualService["status"]) =>
    ROUTERS.istioVirtualService.verify({ ...virtualService([], { generation: 2 }), status } as VirtualService, WEB, {});
  const reconciled = (status: string) => [{ type: "Reconciled", status, message: "61/122 complete" }];

  it.each([
    undefined,
    {},
    { observedGeneration: "2", conditions: reconciled("True") },
    { validationMessages: [{ level: "WARNING" }] },
  ])("passes with the status %j", async (status) => {
    expect(await verify(status)).toBeUndefined();
  });

  it.each([
    [{ observedGeneration: 1, conditions: reconciled("True") }, /generation 2/],
    [{ observedGeneration: 2, conditions: reconciled("False") }, /61\/122 complete/],
    [{ validationMessages: [{ level: "ERROR", type: { code: "IST0101" } }] }, /IST0101.*istioctl analyze -n shop/],
  ])("holds with the status %j", async (status, reason) => {
    expect(await verify(status)).toMatch(reason);
  });
});
