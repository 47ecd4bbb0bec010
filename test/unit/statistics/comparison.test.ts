import fc from "fast-check";
import { expect, it } from "vitest";
import { addLook, type Look, startComparison, verdictOf } from "../../../shared/core/analysis/statistics/comparison.ts";
import { scoreRates } from "../../../shared/core/analysis/statistics/rates.ts";
import { type ComparisonSettings, withDefaults } from "../../../shared/core/analysis/statistics/settings.ts";

const rate = (bad: number, total: number, stableBad: number, stableTotal: number) =>
  ({ kind: "rate", canary: { bad, total }, stable: { bad: stableBad, total: stableTotal } }) as const;
const values = (count: number, canary: number, stable: number): Look[] =>
  Array(count).fill({ kind: "value", canary, stable });

/** Goes through JSON after each look, as the state does between hops. */
function judge(looks: readonly Look[], settings: ComparisonSettings = {}) {
  const next = (state: ReturnType<typeof startComparison>, look: Look) =>
    JSON.parse(JSON.stringify(addLook(state, look, settings)));
  return verdictOf(looks.reduce(next, startComparison()), settings);
}

function binomialLaw(trials: number, chance: number): number[] {
  if (trials === 0) return [1];
  const fewer = binomialLaw(trials - 1, chance);
  return [...fewer, 0].map((each, count) => each * (1 - chance) + (fewer[count - 1] ?? 0) * chance);
}

/** The most that any gambler can expect to have for each 1 staked, summed over every outcome of a look. */
function bestReturn(side: "worse" | "noWorse", n: number, canary: number, m: number, stable: number): number {
  const returns: number[] = [];
  for (const [a, chanceOfA] of binomialLaw(n, canary).entries()) {
    for (const [b, chanceOfB] of binomialLaw(m, stable).entries()) {
      const gains = scoreRates(rate(a, n, b, m), withDefaults("rate", {}))?.[side] ?? [Number.NaN];
      for (const [i, gain] of gains.entries()) returns[i] = (returns[i] ?? 0) + chanceOfA * chanceOfB * Math.exp(gain);
    }
  }
  return Math.max(...returns);
}

it("makes only bets that are fair at best when their hypothesis is true", () => {
  const size = fc.integer({ min: 1, max: 25 });
  const chance = fc.double({ min: 0, max: 0.6, noNaN: true });
  fc.assert(
    fc.property(size, size, chance, (n, m, stable) => {
      expect(bestReturn("worse", n, stable, m, stable)).toBeLessThanOrEqual(1 + 1e-9);
      expect(bestReturn("noWorse", n, 1.5 * stable + 0.001, m, stable)).toBeLessThanOrEqual(1 + 1e-9);
    }),
  );
});

it("fails a broken canary on the first look, and says why", () => {
  expect(judge([rate(204, 201, 18, 1800)])).toEqual({
    verdict: "worse",
    canary: 1,
    stable: 0.01,
    summary: "the canary is worse than stable: 100% against 1% (limit 1.6%) after 1 look",
  });
});

it("waits when one burst could explain the canary's errors, unless told that there are no bursts", () => {
  const burst = [rate(20, 600, 40, 5400)];
  expect([judge(burst).verdict, judge(burst, { burst: 1 }).verdict]).toEqual(["undecided", "worse"]);
});

it("judges the same totals by how much they vary, and says so", () => {
  const looks = (canary: number[], stable: number[]) => canary.map((bad, at) => rate(bad, 600, stable[at], 5400));
  expect(judge(looks([12, 15, 11, 14, 13, 15], [55, 49, 58, 52, 50, 56])).verdict).toBe("worse");
  expect(judge(looks([0, 40, 0, 20, 0, 20], [80, 20, 60, 40, 100, 20]))).toMatchObject({
    verdict: "undecided",
    summary: expect.stringMatching(/vary as if bad events came \d\d at a time/),
  });
});

it("keeps a state that survives JSON, whichever counts are zero", () => {
  const [bad, total] = [fc.constantFrom(0, 0, 1, 20.5, 900), fc.constantFrom(1, 600, 1e9)];
  fc.assert(
    fc.property(fc.array(fc.tuple(bad, total, bad, total)), (looks) => {
      const state = looks.reduce((before, counts) => addLook(before, rate(...counts)), startComparison());
      expect(JSON.stringify(state)).not.toContain("null");
    }),
  );
});

it("tolerates a slight harm however certain it is", () => {
  expect(judge([rate(1.3e7, 1e9, 1e7, 1e9)]).verdict).toBe("noWorse");
});

it("does not blame the canary for an outage that came when its share was high", () => {
  const outage = rate(1500, 5000, 1500, 5000);
  const { verdict, canary = 0, stable = 1 } = judge([rate(1, 100, 99, 9900), outage, outage]);
  expect(verdict).toBe("noWorse");
  expect(canary).toBeCloseTo(stable, 10);
});

it("passes a service with no errors only by the margin", () => {
  expect(judge([rate(0, 10_000, 0, 90_000)]).verdict).toBe("noWorse");
  expect(judge([rate(0, 10_000, 0, 90_000)], { margin: 0 }).verdict).toBe("undecided");
});

it.each([rate(0, 0, 1, 9), rate(1, 9, 0, 0), rate(-1, 9, 1, 9), rate(Number.NaN, 9, 1, 9), ...values(1, 1, Infinity)])(
  "learns nothing from %j",
  (look) => {
    expect(judge([look])).toEqual({ verdict: "undecided", summary: expect.stringContaining("no look") });
  },
);

it.each<[Look[], ComparisonSettings, string]>([
  [values(4, 900, 100), {}, "undecided"],
  [values(5, 111, 100), {}, "worse"],
  [values(5, 109, 100), {}, "noWorse"],
  [values(5, 111, 100), { alpha: 0.01 }, "undecided"],
  [values(5, 111, 100), { margin: 5 }, "noWorse"],
  [values(5, 0, 0), {}, "noWorse"],
  [values(5, -95, -100), {}, "noWorse"],
  [values(5, 89, 100), { higherIsBetter: true }, "worse"],
  [values(5, 200, 100), { higherIsBetter: true }, "noWorse"],
])("judges values, case %#", (looks, settings, verdict) => {
  expect(judge(looks, settings).verdict).toBe(verdict);
});
