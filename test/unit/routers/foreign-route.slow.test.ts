// In a route of another namespace, a Release may only divide the requests that go to its own Service.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import { releaseSpec } from "../../../shared/contract/release-spec.ts";
import { NO_SPLIT } from "../../../shared/core/model/router.ts";
import { markedRoute } from "../../../shared/core/ownership/route-mark.ts";
import { cleanUp } from "../../../shared/core/release/leftovers.ts";
import { checkRoutes } from "../../../shared/core/traffic/preflight.ts";
import { httpRoute, ROUTE_BUILDERS, virtualService, weightsOf } from "../../fixtures/routes.ts";
import { canary } from "../../fixtures/workloads.ts";
import { BY_HEADER, drive, WEB } from "./drive.ts";

const EDGE = { namespace: "edge" };
const OURS = { name: "web", namespace: "shop" };
const THEIRS = { name: "pay", namespace: "bank" };
const PRIMARY = { ...WEB, stable: "web-primary", replaces: "web" };
const NAMES = ["httpRoute", "grpcRoute", "istioVirtualService"] as const;
const HEADERS = ["x-canary", "x-admin", "x-beta"];

/** A rule that also wants these headers to be "yes", in the router's own terms. */
function wanting(rule, headers: string[], query: boolean, kind: string) {
  if (headers.length === 0 && !query) return rule;
  if (kind === "VirtualService") {
    const tests = Object.fromEntries(headers.map((name) => [name, { exact: "yes" }]));
    return { ...rule, match: [{ ...rule.match?.[0], headers: tests }] };
  }
  const tests = (names: string[]) => names.map((name) => ({ type: "Exact", name, value: "yes" }));
  const queryParams = query && kind === "HTTPRoute" ? tests(["debug"]) : [];
  return { ...rule, matches: [{ ...rule.matches?.[0], headers: tests(headers), queryParams }] };
}

/** The rule that gets a request: by Gateway API's order of precedence, or the first that matches for Istio. */
function ruleFor({ spec }, { on, headers, query }) {
  if (spec.http) {
    const meets = ({ uri, headers: wanted = {} }) =>
      (!uri || uri.prefix === `/${on}`) && Object.keys(wanted).every((name) => headers.includes(name));
    return spec.http.find(({ match = [{}] }) => match.some(meets));
  }
  const candidates = spec.rules.flatMap((rule) =>
    (rule.matches ?? [{}]).flatMap(({ path, method, headers: wanted = [], queryParams = [] }) => {
      const word = path?.value.slice(1) ?? method?.service ?? "";
      const meets = ["", on].includes(word) && wanted.every(({ name }) => headers.includes(name));
      const rank = 100 * word.length + 10 * wanted.length + queryParams.length;
      return meets && (query || queryParams.length === 0) ? { rule, rank } : [];
    }),
  );
  return candidates.sort((a, b) => b.rank - a.rank)[0]?.rule;
}

/** Each Service's share of such requests, with the Release's copies counted as its Service, and whether they are mirrored. */
function fate(route, request) {
  const rule = ruleFor(route, request);
  const backends = rule?.route ?? rule?.backendRefs ?? [];
  const weightOf = ({ weight = 0 }) => (rule.route?.length === 1 ? 100 : weight);
  const total = backends.reduce((sum, backend) => sum + weightOf(backend), 0);
  const weights: Record<string, number> = {};
  for (const backend of backends.filter(weightOf)) {
    const [name, namespace = "edge"] = backend.destination?.host.split(".") ?? [backend.name, backend.namespace];
    const service = `${namespace}/${name}`.replace(/^shop\/web-(canary|primary)$/, "shop/web");
    weights[service] = (weights[service] ?? 0) + weightOf(backend);
  }
  const shares = Object.fromEntries(Object.entries(weights).map(([service, weight]) => [service, weight / total]));
  return { shares, mirrored: Boolean(rule?.mirror ?? rule?.filters) };
}

const REQUESTS = ["a", "b"].flatMap((on) =>
  Array.from({ length: 16 }, (_, bits) => ({
    on,
    headers: HEADERS.filter((_, index) => bits & (1 << index)),
    query: bits >= 8,
  })),
);

const service = fc.constantFrom(
  ...[OURS, OURS, OURS, THEIRS, { name: "api", namespace: "shop" }],
  ...[{ name: "web" }, { name: "web-canary" }, { name: "web", namespace: "bank" }],
);
const backend = fc.tuple(service, fc.constantFrom(0, 30, 100, 100)).map(([each, weight]) => ({ ...each, weight }));
const sketch = fc.record({
  on: fc.constantFrom(undefined, "a"),
  to: fc.oneof({ arbitrary: fc.tuple(backend), weight: 3 }, { arbitrary: fc.tuple(backend, backend), weight: 1 }),
  headers: fc.oneof(fc.constant([]), fc.subarray(HEADERS)),
  query: fc.boolean(),
  extra: fc.constantFrom(undefined, undefined, { name: "baton-zz" }),
});
const split = fc.record({
  weight: fc.constantFrom(0, 10, 50, 100),
  matches: fc.subarray([BY_HEADER, { header: { name: "x-beta", value: "yes" } }]),
  mirror: fc.constantFrom(0, 100),
});

describe.each(NAMES)("%s", (name) => {
  const router = ROUTERS[name];
  const section = name === "istioVirtualService" ? "http" : "rules";
  const build = (sketches) => {
    const route = ROUTE_BUILDERS[name](sketches, EDGE);
    const rules = route.spec[section].map((rule, at) =>
      wanting(rule, sketches[at].headers ?? [], sketches[at].query, route.kind),
    );
    return { ...route, spec: { ...route.spec, [section]: rules } };
  };
  const appended = (route, sketches) => ({
    ...route,
    spec: { ...route.spec, [section]: [...route.spec[section], ...build(sketches).spec[section]] },
  });
  const refusal = (route, steps: object[] = []) => {
    const spec = canary(steps, { router: { [name]: { name: "web", ...EDGE } } });
    const proposal = { metadata: { namespace: "shop", name: "v2", uid: "u" }, spec };
    return () => checkRoutes(proposal, { routes: [{ object: route, router }], services: [] }, WEB);
  };

  it.for([
    ["Deployment", WEB],
    ["Service", PRIMARY],
  ] as const)(
    "no split of a %s moves or copies another's request, even after the owner adds rules",
    ([, backends]) => {
      const { set } = drive(router, backends);
      const sketches = (minLength: number) => fc.array(sketch, { minLength, maxLength: minLength + 2 });
      const property = fc.property(sketches(1), sketches(0), split, (first, later, wanted) => {
        const during = set(build(first), wanted);
        const { route } = set({ ...during, route: appended(during.route, later) }, wanted);
        const owners = appended(build(first), later);
        for (const request of REQUESTS) {
          const { shares, mirrored } = fate(route, request);
          expect(shares).toEqual(fate(owners, request).shares);
          if (mirrored) expect(Object.keys(shares)).toEqual(["shop/web"]);
        }
      });
      fc.assert(property, { seed: 20_262, numRuns: 400 });
    },
    60_000,
  );

  it("a step that is accepted takes effect", () => {
    const { set, check } = drive(router);
    const property = fc.property(fc.array(sketch, { minLength: 1, maxLength: 3 }), (sketches) => {
      const route = build(sketches);
      const grown = set(route, { matches: [BY_HEADER] }).route.spec[section].length > sketches.length;
      expect(grown).toBe(check(route, { matches: [BY_HEADER] }) === undefined);
    });
    fc.assert(property, { seed: 20_262, numRuns: 300 });
  });

  it("a header route or a mirror is refused on a rule with other backends, and a weight is not", () => {
    const route = build([{ to: [OURS, THEIRS].map((each) => ({ ...each, weight: 50 })) }]);
    const header = { setHeaderRoute: { name: "staff", match: BY_HEADER } };
    expect(refusal(route, [header])).toThrow(/steps\[0\].*other backends too, so setHeaderRoute/);
    expect(refusal(route, [{ setMirrorRoute: { percent: 10 } }])).toThrow(/other backends too, so setMirrorRoute/);
    expect(refusal(route, [{ setWeight: 10 }])).not.toThrow();
    expect(refusal(build([{ to: [OURS] }, { on: "a", to: [THEIRS] }]), [header])).not.toThrow();
  });

  it("a rule of the owner's that names the canary is not taken for Baton's", () => {
    const own = build([{ to: [OURS] }]);
    const stray = [{ to: [{ ...OURS, name: "web-canary" }], headers: ["x-admin"] }];
    expect(refusal(appended(own, stray))).toThrow("already refers to Service shop/web-canary");
    const mark = { owner: "earlier", epoch: 0, hold: "route" } as const;
    expect(refusal(markedRoute({ object: own, router }, mark, WEB, { ...NO_SPLIT, weight: 10 }))).not.toThrow();
  });

  it.for([
    { namespace: "shop" },
    { namespace: "bank", stable: "other", canary: "pay" },
    { namespace: "bank", stable: "other", canary: "other-canary", replaces: "pay" },
  ])("clean-up changes no rule for a note that Baton did not write: %j", (backends) => {
    const route = build([{ to: [THEIRS], headers: ["x-admin"] }, { to: [OURS] }]);
    const labels = { "mark.baton.dev/gone": "0.route" };
    const annotations = { "mark.baton.dev/gone": JSON.stringify({ backends, memo: {} }) };
    const object = { ...route, metadata: { ...route.metadata, labels, annotations } };
    const { effects } = cleanUp("gone", { objects: [], routes: [{ object, router }] }, 0);
    expect(effects.map((effect) => effect.object.spec)).toEqual([route.spec]);
  });
});

it("a header route that would outrank another backend's rule is refused, naming both", () => {
  const debug = { matches: [{ path: { type: "PathPrefix", value: "/" }, queryParams: [{ name: "a", value: "b" }] }] };
  const route = httpRoute([{ to: [OURS] }, { to: [THEIRS], extra: debug }], EDGE);
  expect(drive(ROUTERS.httpRoute).check(route, { matches: [BY_HEADER] })).toContain(
    "spec.rules[0] would outrank spec.rules[1]",
  );
});

it.for(["web.shop.svc.partner.example", "web.shop.svc.clusterset.local", "web.shop", "web"])(
  "Istio's host %s is not the Service",
  (host) => {
    const route = virtualService([{ on: "a", to: [{ name: host }] }, { to: [OURS] }], EDGE);
    expect(weightsOf(drive(ROUTERS.istioVirtualService).set(route, { weight: 10 }).route)[0]).toBe(host);
  },
);

it("every router that takes a namespace is tested here", () => {
  const takesNamespace = (name: string) =>
    releaseSpec.safeParse(canary([], { router: { [name]: { name: "web", ...EDGE } } })).success;
  expect(Object.keys(ROUTERS).filter(takesNamespace)).toEqual(NAMES);
});
