import { describe, expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import { nginxIngress } from "../../fixtures/routes.ts";
import { BY_COOKIE, BY_HEADER, drive, STICKY } from "./drive.ts";

const { set, restore, check } = drive(ROUTERS.nginxIngress);
const nginx = (entries: object) =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [`nginx.ingress.kubernetes.io/${key}`, value]));
const classOf = (controller: string, name = "nginx", annotations = {}) => ({
  kind: "IngressClass",
  metadata: { name, annotations },
  spec: { controller },
});

describe("the canary Ingress", () => {
  it("has the Service's hosts and paths, the TLS, and all that decides who gets in", () => {
    const access = {
      ...nginx({ "auth-url": "https://sso.example", "whitelist-source-range": "10.0.0.0/8" }),
      "example.com/waf": "on",
    };
    const claims = {
      "cert-manager.io/cluster-issuer": "acme",
      "kubernetes.io/tls-acme": "true",
      "meta.helm.sh/release-name": "web",
    };
    const plain = nginxIngress(
      [
        { on: "cart", to: [{ name: "web" }] },
        { on: "api", to: [{ name: "api" }] },
      ],
      { annotations: { ...access, ...claims } },
    );
    const tls = [{ hosts: ["a.example"], secretName: "tls" }];
    const rules = ["a.example", "b.example"].map((host) => ({ ...plain.spec.rules[0], host }));
    const route = { ...plain, spec: { ...plain.spec, tls, rules } };
    const split = set(route, { weight: 5 });
    expect(split.route).toStrictEqual(route);
    expect(split.copy.metadata.annotations).toEqual({ ...access, ...nginx({ canary: "true", "canary-weight": "5" }) });
    const paths = [
      { path: "/cart", pathType: "Prefix", backend: { service: { name: "web-canary", port: { number: 80 } } } },
    ];
    expect(split.copy.spec).toEqual({
      ingressClassName: "nginx",
      tls,
      rules: rules.map(({ host }) => ({ host, http: { paths } })),
    });
  });

  it("keeps what a controller has added to it, and drops a header that is no longer wanted", () => {
    const first = set(nginxIngress(), { matches: [BY_HEADER] });
    expect(first.copy.metadata.annotations).toMatchObject(
      nginx({ "canary-by-header": "X-Canary", "canary-by-header-value": "yes" }),
    );
    const annotations = { ...first.copy.metadata.annotations, "example.com/endpoints": "10.0.0.1" };
    const next = set(
      { ...first, copy: { ...first.copy, metadata: { ...first.copy.metadata, annotations } } },
      { weight: 5 },
    );
    expect(next.copy.metadata.annotations).toEqual({
      "example.com/endpoints": "10.0.0.1",
      ...nginx({ canary: "true", "canary-weight": "5" }),
    });
  });

  it.each([{ weight: 0 }, { weight: 30, withdrawn: true }])("lets go of sessions at %j", (split) => {
    expect(set(nginxIngress(), split).copy.metadata.annotations).toMatchObject(
      nginx({ "affinity-canary-behavior": "legacy" }),
    );
  });
});

describe("stickiness", () => {
  it("gives back a setting that it overwrote", () => {
    const route = nginxIngress(undefined, { annotations: nginx({ "session-cookie-path": "/cart" }) });
    const split = set(route, { weight: 5, sticky: STICKY });
    expect(split.route.metadata.annotations).toMatchObject(
      nginx({ affinity: "cookie", "session-cookie-name": "side-t1", "session-cookie-max-age": "3600" }),
    );
    expect(restore(split).route).toStrictEqual(route);
  });

  it("knows its own affinity again after the note of it was wiped", () => {
    const { route } = set(nginxIngress(), { weight: 5, sticky: STICKY });
    expect(restore(set(route, { weight: 50, sticky: STICKY })).route).toStrictEqual(nginxIngress());
  });

  it("leaves the user's own affinity alone, also one that is applied in mid-release", () => {
    const route = nginxIngress(undefined, {
      annotations: nginx({ affinity: "cookie", "session-cookie-name": "mine" }),
    });
    const { memo } = set(nginxIngress(), { weight: 5, sticky: STICKY });
    expect(set(route, { weight: 5, sticky: STICKY }).route).toStrictEqual(route);
    expect(restore({ route, memo }).route).toStrictEqual(route);
  });
});

it.each([
  ["another controller", nginxIngress(), {}, [classOf("traefik.io/ingress-controller")], /its controller is traefik/],
  ["F5's controller", nginxIngress(), {}, [classOf("nginx.org/ingress-controller")], /its controller is nginx.org/],
  ["no class", { ...nginxIngress(), spec: { rules: nginxIngress().spec.rules } }, {}, [], /IngressClass is not known/],
  [
    "TLS passthrough",
    nginxIngress(undefined, { annotations: nginx({ "ssl-passthrough": "true" }) }),
    {},
    [],
    /passes TLS through/,
  ],
  [
    "a canary of the user's",
    nginxIngress(),
    {},
    [nginxIngress([{ to: [{ name: "beta" }] }], { name: "beta", annotations: nginx({ canary: "true" }) })],
    /shop\/beta is its canary already/,
  ],
  ["two headers", nginxIngress(), { matches: [BY_HEADER, BY_HEADER] }, [], /one header and one cookie/],
  ["a cookie's value", nginxIngress(), { matches: [BY_COOKIE] }, [], /only the cookie value "always"/],
])("refuses %s", (_, route, split, neighbours, refusal) => {
  expect(check(route, split, neighbours)).toMatch(refusal);
});

it("takes the default class where the Ingress names none", () => {
  const route = { ...nginxIngress(), spec: { rules: nginxIngress().spec.rules } };
  const isDefault = { "ingressclass.kubernetes.io/is-default-class": "true" };
  expect(check(route, {}, [classOf("k8s.io/ingress-nginx", "edge", isDefault)])).toBeUndefined();
});
