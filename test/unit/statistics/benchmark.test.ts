import { expect, it } from "vitest";
import type { Verdict } from "../../../shared/core/analysis/statistics/comparison.ts";
import { CASES, type Case, shareOf, simulate } from "../../bench/statistics/cases.ts";
import { sequential } from "../../bench/statistics/judges.ts";

type Row = [keyof typeof CASES, Verdict];

/** Fewer and shorter runs than the benchmark's, to be quick. */
function share(...[name, verdict]: Row): number {
  const scenario: Case = CASES[name];
  const short = { ...scenario, looks: Math.min(scenario.looks, 30) };
  return shareOf(
    simulate(short, () => sequential(scenario.settings), 300),
    verdict,
  );
}

it.each<Row>([
  ["identical, 1% errors", "worse"],
  ["identical, drifting", "worse"],
  ["identical, drifting, no tolerance", "worse"],
  ["identical, counts doubled", "worse"],
  ["identical, bursts of 5", "worse"],
  ["identical, bursts of 20", "worse"],
  ["identical, half in bursts of 20", "worse"],
  ["identical, bursts of 50, burst: 50", "worse"],
  ["1% to 1.6%, the limit", "noWorse"],
  ["1% to 1.6%, counts doubled", "noWorse"],
  ["1% to 1.6%, bursts of 5", "noWorse"],
  ["1% to 1.6%, bursts of 20", "noWorse"],
  ["1% to 1.6%, half in bursts of 20", "noWorse"],
  ["0% to 0.1%, the limit", "noWorse"],
  ["0% to 0.1%, counts doubled", "noWorse"],
  ["p95 identical, drifting", "worse"],
])("%s: is judged %s in at most 5 runs of 100", (name, verdict) => {
  expect(share(name, verdict)).toBeLessThanOrEqual(0.05);
});

it.each<Row>([
  ["1% to 2%", "worse"],
  ["1% to 30%", "worse"],
  ["1% to 30%, bursts of 20", "worse"],
  ["1% to 30% after 10 good minutes", "worse"],
  ["identical, 1% errors, until a verdict", "noWorse"],
  ["identical, no errors, until a verdict", "noWorse"],
  ["identical, with an outage, until a verdict", "noWorse"],
  ["p95 25% up", "worse"],
])("%s: is judged %s in at least 95 runs of 100", (name, verdict) => {
  expect(share(name, verdict)).toBeGreaterThanOrEqual(0.95);
});
