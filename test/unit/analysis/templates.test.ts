import { expect, test } from "vitest";
import { resolveStrategy } from "../../../shared/core/analysis/templates.ts";

const METRIC = { name: "errors", provider: "prom", query: 'e{app="{{args.app}}"}', max: "{{args.most}}" };

function resolve(analysis: object, spec: object = {}) {
  const args = [{ name: "app" }, { name: "most", value: "5" }];
  const template = {
    kind: "AnalysisTemplate",
    metadata: { name: "t" },
    spec: { args, interval: "1m", metrics: [METRIC], ...spec },
  };
  const release = { target: { name: "web" }, strategy: { canary: { steps: [{ analysis }] } } };
  return resolveStrategy(release, [template], true).canary.steps[0].analysis;
}

const named = (args: object, more: object = {}) => ({ templates: [{ name: "t", args, ...more }] });

test("an argument waits in a query for its provider's escape, and is put into a limit", () => {
  expect(resolve(named({ app: 'a"} or b{' })).metrics).toEqual([
    { ...METRIC, max: 5, interval: "1m", args: { app: 'a"} or b{' }, template: 0 },
  ]);
});

test("an argument may be a variable, and the analysis' own settings win", () => {
  const { interval, metrics } = resolve({ ...named({ app: "{{canary.hash}}", most: "1" }), interval: "5s" });
  expect([interval, metrics]).toEqual(["5s", [{ ...METRIC, query: 'e{app="{{canary.hash}}"}', max: 1, template: 0 }]]);
});

test.for([
  [named({}), 'the argument "app" has no value'],
  [named({ app: "a", mots: "1" }), /no argument "mots".*most/],
  [named({ app: "a", most: "many" }), "spec.metrics[0].max"],
  [named({ app: "a" }, { clusterScope: true }), "there is no ClusterAnalysisTemplate t"],
  [{ ...named({ app: "a" }), metrics: [{ ...METRIC, max: 1 }] }, "two metrics are named errors"],
])("%j is refused", ([analysis, problem]) => {
  expect(() => resolve(analysis)).toThrow(problem);
});

test("an argument cannot change a Job's command", () => {
  const job = { spec: { template: { spec: { containers: [{ command: ["sh", "-c", "probe {{args.app}}"] }] } } } };
  const spec = { metrics: [{ name: "smoke", job }] };
  expect(JSON.stringify(resolve(named({ app: "/cart" }), spec))).toContain("probe /cart");
  expect(() => resolve(named({ app: "a; reboot" }), spec)).toThrow("pass it in env");
});
