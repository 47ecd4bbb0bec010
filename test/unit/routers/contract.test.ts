import { describe, expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../../shared/contract/release-spec.ts";
import { same } from "../../../shared/core/kubernetes/values.ts";
import { type BackendSketch, ROUTE_BUILDERS, type RuleSketch, weightsOf } from "../../fixtures/routes.ts";
import { BY_HEADER, drive, STICKY, WEB } from "./drive.ts";

const web = (weight?: number, port?: number): BackendSketch => ({ name: "web", weight, port });
const canary = (weight: number, port?: number): BackendSketch => ({ name: "web-canary", weight, port });
const api = (weight?: number): BackendSketch => ({ name: "api", weight });

describe.each(Object.keys(ROUTERS) as RouterName[])("%s", (name) => {
  const build = ROUTE_BUILDERS[name];
  const oneRule = (...to: BackendSketch[]) => build([{ to }]);
  const { set, restore, check, share } = drive(ROUTERS[name]);
  // An Ingress of ingress-nginx has one backend for each path, and no weights of its own.
  const weighted = !ROUTERS[name].copy;
  // The builder of a kind with one list of backends keeps only the last rule.
  const hasRules = weightsOf(build([{ on: "a", to: [web()] }, { to: [web()] }])).length > 1;

  it.runIf(weighted)("says where it writes a split, so that admission can keep that", () => {
    const [before, { route: after }] = [build(), set(build(), { weight: 10 })];
    const { spec = [], annotations = [] } = ROUTERS[name].splitFields ?? {};
    const changed = (was = {}, is = {}) => Object.keys(is).filter((key) => !same(was[key], is[key]));
    expect(spec).toEqual(expect.arrayContaining(changed(before.spec, after.spec)));
    for (const key of changed(before.metadata.annotations, after.metadata.annotations))
      expect(annotations.some((prefix) => key.startsWith(prefix))).toBe(true);
  });

  it("names the kind of its routes", () => {
    expect(build()).toMatchObject({ apiVersion: ROUTERS[name].kind.apiVersion, kind: ROUTERS[name].kind.kind });
  });

  it.each([1, 10, 99, 100])("gives the canary exactly %i%% of a rule that is stable's alone", (weight) => {
    const split = set(build(), { weight });
    expect(check(build(), { weight })).toBeUndefined();
    expect(weightsOf(split.route, split.copy)).toEqual([`web=${100 - weight} web-canary=${weight}`]);
    expect(share(split)).toBe(weight);
  });

  it.each([undefined, 1, 7])("gives back the user's weight of %s after several steps", (weight) => {
    const route = oneRule(web(weight));
    const last = set(set(set(route, { weight: 10 }), { weight: 100 }), { weight: 50 });
    expect(restore(last)).toStrictEqual({ route, memo: {} });
  });

  it.runIf(weighted && hasRules)("splits every rule and port of the Service, and nothing else", () => {
    const rules = [{ on: "a", to: [web()] }, { on: "b", to: [api(5)] }, { to: [web(50), web(50, 8080)] }];
    const route = build(rules, { annotations: { "example.com/owner": "shop" }, labels: { team: "shop" } });
    const split = set(route, { weight: 20 });
    expect(weightsOf(split.route, split.copy)).toEqual([
      "web=80 web-canary=20",
      "api=5",
      "web=40 web-canary=10 web:8080=40 web-canary:8080=10",
    ]);
    expect(split.route.metadata).toMatchObject({
      annotations: { "example.com/owner": "shop" },
      labels: { team: "shop" },
    });
    expect(restore(split).route).toStrictEqual(route);
  });

  describe.runIf(weighted)("on a rule shared with another Service", () => {
    it("keeps the 30 of a 70/30 split", () => {
      const split = set(oneRule(web(70), api(30)), { weight: 10 });
      expect(weightsOf(split.route, split.copy)).toEqual(["web=63 web-canary=7 api=30"]);
      expect(weightsOf(restore({ ...split, memo: {} }).route)).toEqual(["web=70 api=30"]);
    });

    it.each([
      [70, 1, "web=69 web-canary=1 api=30"],
      [70, 99, "web=1 web-canary=69 api=30"],
      [50, 25, "web=38 web-canary=12 api=30"],
      [1, 100, "web=0 web-canary=1 api=30"],
    ])("divides weight %i at %i%% to within a point", (whole, weight, expected) => {
      const route = oneRule(web(whole), api(30));
      expect(check(route, { weight })).toBeUndefined();
      expect(weightsOf(set(route, { weight }).route)).toEqual([expected]);
    });

    it.each([
      [1, 50],
      [7, 10],
      [30, 1],
    ])("refuses to divide weight %i at %i%%", (whole, weight) => {
      expect(check(oneRule(web(whole), api(3)), { weight })).toMatch(/too little .* scale up all the weights/);
    });

    it("rounds down when it must divide all the same, and tells the true share", () => {
      const split = set(oneRule(web(7), api(3)), { weight: 40 });
      expect(weightsOf(split.route, split.copy)).toEqual(["web=5 web-canary=2 api=3"]);
      expect(share(split)).toBeCloseTo(28.57);
    });

    it.runIf(hasRules)("leaves a stable backend at weight 0 alone", () => {
      const off = { on: "off", to: [web(0), api(100)] };
      expect(weightsOf(set(build([off, { to: [web()] }]), { weight: 50 }).route)[0]).toBe("web=0 api=100");
      expect(check(build([off]))).toMatch(/has weight 0/);
    });
  });

  it.runIf(hasRules)("splits each of the Service's rules on its own port, and leaves another's alone", () => {
    const route = build([{ on: "a", to: [web(undefined, 8080)] }, { on: "b", to: [api()] }, { to: [web()] }]);
    const split = set(route, { weight: 20 });
    expect(weightsOf(split.route, split.copy)).toEqual([
      "web:8080=80 web-canary:8080=20",
      weightsOf(route)[1],
      "web=80 web-canary=20",
    ]);
    expect(restore(split).route).toStrictEqual(route);
  });

  it.each([{ matches: [BY_HEADER] }, { mirror: 20 }, { sticky: STICKY }])(
    "builds %j and takes it out again, or refuses it",
    (part) => {
      const [plain, split] = [set(build(), { weight: 10 }), set(build(), { weight: 10, ...part })];
      const refusal = check(build(), { weight: 10, ...part });
      if (refusal) return expect(refusal).toMatch(/; remove (stickiness|the set\w+Route step)/);
      expect(split).not.toEqual(plain);
      expect(share(split)).toBe(10);
      expect(set(split, { weight: 10, ...part })).toStrictEqual(split);
      expect(set(split, { weight: 10 })).toEqual(plain);
      expect(restore(split)).toStrictEqual({ route: build(), memo: {} });
    },
  );

  it("refuses a route that does not point at the Service, and leaves it alone", () => {
    const route = oneRule(api());
    expect(check(route)).toMatch(/^\w+ shop\/web: no backend points at Service shop\/web; /);
    expect(share(route)).toBeUndefined();
    expect(set(route, { weight: 50 })).toStrictEqual({ route, memo: {} });
  });

  it.runIf(weighted)("reports the largest share of any rule", () => {
    expect(share(build())).toBe(0);
    expect(share(build([{ on: "a", to: [web(9), canary(1)] }, { to: [web(1), canary(1), api(8)] }]))).toBe(50);
  });

  it("takes the canary's name as given, up to 63 characters", () => {
    const long = { ...WEB, stable: "w".repeat(63), canary: `${"w".repeat(47)}-1a2b3c4d-canary` };
    const split = drive(ROUTERS[name], long).set(oneRule({ name: long.stable }), { weight: 5 });
    expect(weightsOf(split.route, split.copy)).toEqual([`${long.stable}=95 ${long.canary}=5`]);
  });

  describe.runIf(weighted)("when the route changes mid-release", () => {
    const first: RuleSketch = { on: "a", to: [web(3)] };
    const second: RuleSketch = { on: "b", to: [web(4)] };
    const { memo } = set(build([first, second]), { weight: 10 });
    const midway = (rule: RuleSketch): RuleSketch => ({ ...rule, to: [web(90), canary(10)] });

    it.runIf(hasRules)("splits an added rule, and keeps it after an abort", () => {
      const added = { on: "new", to: [web(5)] };
      const edited = { route: build([added, midway(second), midway(first)]), memo };
      const repaired = set(edited, { weight: 10 });
      expect(weightsOf(repaired.route)).toEqual(Array(3).fill("web=90 web-canary=10"));
      expect(restore(repaired).route).toStrictEqual(build([added, second, first]));
      expect(restore(edited).route).toStrictEqual(build([added, second, first]));
    });

    it("repairs re-applied manifests", () => {
      const route = build([first, second]);
      expect(set({ route, memo }, { weight: 10 })).toStrictEqual(set(route, { weight: 10 }));
    });

    it.runIf(hasRules)("prefers a newly applied weight to the remembered one", () => {
      const route = build([{ ...first, to: [web(8)] }, midway(second)]);
      expect(weightsOf(restore(set({ route, memo }, { weight: 10 })).route)).toEqual(["web=8", "web=4"]);
    });

    it("keeps stable's proportion when a backend joins a split rule", () => {
      const route = build([{ ...first, to: [web(90), canary(10), api(25)] }]);
      expect(weightsOf(restore({ route, memo }).route)).toEqual(["web=100 api=25"]);
    });

    it("restores something equivalent without a memo", () => {
      expect(weightsOf(restore(build([midway(first)])).route)).toEqual(["web=100"]);
    });

    it("follows a change of stable's port", () => {
      const route = oneRule(web(90, 8080), canary(10));
      expect(weightsOf(set(route, { weight: 10 }).route)).toEqual(["web:8080=90 web-canary:8080=10"]);
    });

    it("keeps a rule whose stable backend was removed", () => {
      expect(weightsOf(restore(oneRule(canary(100))).route)).toEqual(["web=100"]);
    });
  });

  describe("for a Service that stable replaces", () => {
    const primary = drive(ROUTERS[name], { ...WEB, stable: "web-primary", replaces: "web" });

    it("accepts a route to either", () => {
      expect(primary.check(build(), { weight: 10 })).toBeUndefined();
      expect(primary.check(oneRule({ name: "web-primary" }), { weight: 10 })).toBeUndefined();
    });

    it("renames it for good", () => {
      const split = primary.set(oneRule(web(2)), { weight: 10 });
      expect(weightsOf(split.route, split.copy)).toEqual(["web-primary=90 web-canary=10"]);
      expect(weightsOf(primary.restore(split).route)).toEqual([weighted ? "web-primary=2" : "web-primary"]);
      expect(weightsOf(primary.restore(oneRule(web(2))).route)).toEqual([weighted ? "web-primary=2" : "web-primary"]);
    });
  });
});
