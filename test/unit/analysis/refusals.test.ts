import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { routersOf } from "../../../shared/adapters/routers/index.ts";
import { parse } from "../../../shared/contract/parse.ts";
import { releaseSpec } from "../../../shared/contract/release-spec.ts";
import { checkQueries } from "../../../shared/core/release/variables.ts";
import { canary } from "../../fixtures/workloads.ts";

const CATALOG = {
  providers: { prom: { lag: 0, windowInQuery: true }, cw: { lag: 1, windowInQuery: false } },
  hooks: ["smoke"],
};
const METRIC = { name: "m", provider: "prom", query: "up", max: 1 };
const SIDED = "x{{side.hash}}[{{window}}]";
const COMPARING = { name: "m", provider: "prom", compare: { value: SIDED } };
const SERVICE = { target: { kind: "Service", name: "web" }, change: undefined, router: { httpRoute: { name: "web" } } };

function check(spec: object, hasService = true): void {
  checkQueries(parse(releaseSpec, spec, ["spec"]), CATALOG, hasService, routersOf({ spec } as never));
}

const measuring = (metric: object, more = {}) => canary([{ analysis: { metrics: [metric] } }], more);
const querying = (query: string, more = {}) => measuring({ ...METRIC, query }, more);
const comparing = (compare: object) => measuring({ ...COMPARING, compare });

test.each<[string, object]>([
  ["give at least one metric", canary([{ analysis: { metrics: [] } }])],
  [
    "more than 10 metrics",
    canary([{ analysis: { metrics: Array.from({ length: 11 }, (_, name) => ({ ...METRIC, name: `m${name}` })) } }]),
  ],
  ["two metrics have one name", canary([{ analysis: { metrics: [METRIC, METRIC] } }])],
  ["give either a query with min or max", measuring({ ...METRIC, max: undefined })],
  ["give either a query with min or max", measuring({ ...COMPARING, max: 0 })],
  ["min: is above max", measuring({ ...METRIC, min: 2 })],
  ["metrics[0].interval", measuring({ ...METRIC, interval: 0 })],
  ["metrics[0].count", measuring({ ...METRIC, count: 0 })],
  ["metrics[0].onNoData", measuring({ ...METRIC, onNoData: "pass" })],
  ["use compare.alpha", measuring({ ...COMPARING, failureLimit: 1 })],
  ["either bad and total, or value", comparing({ bad: SIDED })],
  ["must be between 0 and 1", comparing({ value: SIDED, alpha: 1 })],
  ["must be at least 0", comparing({ value: SIDED, tolerance: -1 })],
  ["goes with bad and total only", comparing({ value: SIDED, burst: 2 })],
  ["goes with value only", comparing({ bad: SIDED, total: SIDED, higherIsBetter: true })],
  ["must tell them apart", comparing({ value: "x[{{window}}]" })],
  ["compare.total: must look back over {{window}}", comparing({ bad: SIDED, total: "x{{side.hash}}[5m]" })],
  ['has no provider "prmo"', measuring({ ...METRIC, provider: "prmo" })],
  ['has no provider "constructor"', measuring({ ...METRIC, provider: "constructor" })],
  ["no variable {{canary.hsh}}", querying("{{canary.hsh}}")],
  ["no variable {{side.hash}}", querying(SIDED)],
  ["no variable {{canary.service}}", querying("{{canary.service}}")],
  ["no variable {{loadBalancer}}", querying("{{loadBalancer}}")],
  ["no variable {{canary.hash}}", querying("{{canary.hash}}", SERVICE)],
  ['has no query "restart"', measuring({ ...METRIC, provider: "pods", query: "restart" })],
  ["the pods provider takes a query", measuring({ ...COMPARING, provider: "pods" })],
  ["has no pods of its own", measuring({ ...METRIC, provider: "pods", query: "restarts" }, SERVICE)],
  [
    "no traffic to compare with",
    canary([], { strategy: { blueGreen: { postPromotionAnalysis: { metrics: [COMPARING] } } } }),
  ],
  [
    "would never run",
    canary([], { strategy: { canary: { steps: [{ pause: {} }], analysis: { metrics: [METRIC] } } } }),
  ],
  ['there is no hook "smoek"', canary([{ gate: { hook: "smoek" } }])],
])("refuses with: %s", (words, spec) => {
  expect(() => check(spec)).toThrow(words);
});

test("{{service}} needs a Service", () => {
  expect(() => check(querying("{{service}}"))).not.toThrow();
  expect(() => check(querying("{{service}}"), false)).toThrow("no variable {{service}}");
});

test("a comparison needs no {{window}} where the provider applies it", () => {
  expect(() => check(measuring({ ...COMPARING, provider: "cw", compare: { value: "{{side.hash}}" } }))).not.toThrow();
});

test("the example is accepted", () => {
  const { spec } = parseYaml(readFileSync(new URL("../../../examples/analysis.yaml", import.meta.url), "utf8"));
  expect(() => check(spec)).not.toThrow();
});
