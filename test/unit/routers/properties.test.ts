import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../../shared/contract/release-spec.ts";
import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import type { Routed, Split } from "../../../shared/core/model/router.ts";
import { ROUTE_BUILDERS, type RuleSketch, weightsOf } from "../../fixtures/routes.ts";
import { API, BY_COOKIE, BY_HEADER, drive, STICKY } from "./drive.ts";

const RUNS = { seed: 20_261, numRuns: 300 };

const weight = fc.oneof(fc.integer({ min: 0, max: 999 }), fc.constantFrom(0, 1, 30, 70, 100));

function rulesOver(...names: string[]): fc.Arbitrary<RuleSketch[]> {
  const backend = { name: fc.constantFrom(...names), port: fc.constantFrom(80, 8080) };
  const to = fc.oneof(
    fc.tuple(fc.record({ ...backend, weight: fc.option(weight, { nil: undefined }) })),
    fc.array(fc.record({ ...backend, weight }), { minLength: 2, maxLength: 4 }),
  );
  const on = fc.constantFrom(undefined, "a", "b", "c");
  return fc.array(fc.record({ on, to }), { minLength: 1, maxLength: 4 });
}

const split: fc.Arbitrary<Split> = fc.record({
  weight: fc.oneof(fc.integer({ min: 0, max: 100 }), fc.constantFrom(0, 100)),
  matches: fc.subarray([BY_HEADER, BY_COOKIE]),
  mirror: fc.constantFrom(0, 0, 25, 100),
  sticky: fc.constantFrom(undefined, STICKY),
});
const steps = fc.array(split, { minLength: 1, maxLength: 4 });

const WEIGHTED = (Object.keys(ROUTERS) as RouterName[]).filter((name) => !ROUTERS[name].copy);

describe.each(WEIGHTED)("%s", (name) => {
  const web = drive(ROUTERS[name]);
  const api = drive(ROUTERS[name], API);
  const routes = rulesOver("web", "web", "api", "cart").map((rules) => ROUTE_BUILDERS[name](rules));
  const damaged = rulesOver("web", "web-canary", "api").map((rules) => ROUTE_BUILDERS[name](rules));
  const after = (route: KubeObject, splits: Split[]): Routed => splits.reduce(web.set, { route, memo: {} });

  it("restores the original after any steps", () => {
    const property = fc.property(routes, steps, (route, splits) => {
      expect(web.restore(after(route, splits))).toStrictEqual({ route, memo: {} });
    });
    fc.assert(property, RUNS);
  });

  it("writes the same route for a split whatever came before", () => {
    const property = fc.property(routes, steps, split, (route, splits, last) => {
      expect(web.set(after(route, splits), last).route).toStrictEqual(web.set(route, last).route);
    });
    fc.assert(property, RUNS);
  });

  it("settles in one call and can leave no canary, from any state and with any memo", () => {
    const property = fc.property(damaged, routes, steps, split, (route, other, splits, last) => {
      const start = { route, memo: after(other, splits).memo };
      const once = web.set(start, last);
      expect(web.set(once, last)).toStrictEqual(once);
      const restored = web.restore(start);
      expect(web.restore(restored)).toStrictEqual(restored);
      expect(JSON.stringify(restored)).not.toContain("canary");
    });
    fc.assert(property, RUNS);
  });

  it("never touches another Service's backends", () => {
    const foreign = (route: KubeObject): string[] =>
      weightsOf(route)
        .join(" ")
        .match(/(api|cart)\S*/g) ?? [];
    const property = fc.property(routes, steps, (route, splits) => {
      expect(foreign(after(route, splits).route)).toEqual(foreign(route));
    });
    fc.assert(property, RUNS);
  });

  it("is never more than a point above a weight, nor below one that it accepts", () => {
    const property = fc.property(routes, fc.integer({ min: 0, max: 100 }), (route, weight) => {
      const share = web.share(web.set(route, { weight })) ?? 0;
      expect(share).toBeLessThanOrEqual(weight + 1);
      if (!web.check(route, { weight })) expect(share).toBeGreaterThanOrEqual(weight - 1);
    });
    fc.assert(property, RUNS);
  });

  it("lets two Releases share a route without either seeing drift", () => {
    const rounds = fc.array(fc.tuple(split, split), { minLength: 1, maxLength: 3 });
    const property = fc.property(routes, rounds, (original, pairs) => {
      let ours: Routed = { route: original, memo: {} };
      let theirs = ours;
      for (const [ourSplit, theirSplit] of pairs) {
        // Istio has one mirror a rule, so there they cannot both have one.
        const theirMirror = name === "istioVirtualService" ? 0 : theirSplit.mirror;
        ours = web.set({ ...ours, route: theirs.route }, ourSplit);
        theirs = api.set({ ...theirs, route: ours.route }, { ...theirSplit, mirror: theirMirror });
        ours = { ...ours, route: theirs.route };
        expect(web.set(ours, ourSplit)).toStrictEqual(ours);
      }
      const { route } = api.restore({ ...theirs, route: web.restore(ours).route });
      expect(weightsOf(route)).toEqual(weightsOf(original));
      expect(route).toStrictEqual({ ...original, metadata: route.metadata });
    });
    fc.assert(property, RUNS);
  });
});
