import { describe, expect, test } from "vitest";
import {
  isSatisfied,
  reopened,
  restarted,
  rulesOf,
  type Sample,
  startMetric,
  windowOf,
  withSample,
} from "../../../shared/core/analysis/metric.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";

const NO_DATA: Sample = { kind: "noData", why: "no series" };
const ERROR: Sample = { kind: "error", why: "HTTP 500" };
const THRESHOLD = { query: "q", min: 1, max: 5 };
const COMPARE = { compare: { bad: "b", total: "t" } };

function rules(metric: object, common: object = {}, background = false) {
  return rulesOf({ ...common, metrics: [{ name: "m", provider: "prom", ...metric }] }, background)[0];
}

/** The run after these samples, each taken when it falls due. */
function after(metric: object, samples: readonly (Sample | number)[]) {
  const set = rules(metric);
  return samples.reduce(
    (run, sample) =>
      withSample(
        run,
        set,
        typeof sample === "number" ? { kind: "value", value: sample } : sample,
        windowOf(run, Date.parse(run.dueAt)),
      ),
    startMetric(set, 0, 0),
  );
}

function look(bad: number, total = 10_000): Sample {
  return { kind: "look", look: { kind: "rate", canary: { bad, total }, stable: { bad: total / 100, total } } };
}

describe("settings", () => {
  test("have defaults", () => {
    expect(rules(THRESHOLD)).toMatchObject({
      interval: 30_000,
      initialDelay: 30_000,
      count: 3,
      failureLimit: 0,
      inconclusiveLimit: 2,
      consecutiveErrorLimit: 4,
      onNoData: "pause",
      dryRun: false,
    });
    expect(rules(THRESHOLD, {}, true).count).toBe(1);
    expect(rules(COMPARE, {}, true).count).toBe(20);
  });

  test("of a metric win over those of its analysis", () => {
    expect(rules({ ...THRESHOLD, count: 7 }, { count: 2, interval: "1m" })).toMatchObject({
      count: 7,
      interval: 60_000,
    });
  });
});

test.each<[string, object, (Sample | number)[], string]>([
  ["fewer passes than count", {}, [2, 2], "running"],
  ["count passes, the limits included", {}, [1, 5, 3], "passed"],
  ["a value over max", {}, [2, 5.01], "failed"],
  ["a value under min", {}, [0.99], "failed"],
  ["a value over a max of 0", { min: undefined, max: 0 }, [1], "failed"],
  ["a value under a min of 0", { min: 0 }, [-1], "failed"],
  ["a tolerated failure, which is no pass", { failureLimit: 1 }, [9, 2, 2], "running"],
  ["a tolerated failure and count passes", { failureLimit: 1 }, [9, 2, 2, 2], "passed"],
  ["failures that are not in a row", { failureLimit: 1 }, [9, 2, 9], "failed"],
  ["a failure after passing", {}, [2, 2, 2, 9], "failed"],
  ["no data up to its limit", {}, [2, NO_DATA, NO_DATA], "running"],
  ["no data past its limit", {}, [NO_DATA, NO_DATA, NO_DATA], "inconclusive"],
  ["no data, but not in a row", {}, [NO_DATA, NO_DATA, 2, NO_DATA], "running"],
  ["no data between errors", {}, [NO_DATA, ERROR, NO_DATA, ERROR, NO_DATA], "inconclusive"],
  ["data that dries up after passing", { inconclusiveLimit: 0 }, [2, 2, 2, NO_DATA], "inconclusive"],
  ["onNoData: abort", { onNoData: "abort", inconclusiveLimit: 0 }, [NO_DATA], "failed"],
  ["onNoData: wait", { onNoData: "wait" }, Array(30).fill(NO_DATA), "running"],
  ["onNoData: wait in a dry run", { onNoData: "wait", dryRun: true }, Array(3).fill(NO_DATA), "inconclusive"],
  ["errors up to their limit", {}, Array(4).fill(ERROR), "running"],
  ["errors past their limit", {}, Array(5).fill(ERROR), "failed"],
  ["errors, but not in a row", { consecutiveErrorLimit: 1 }, [ERROR, 2, ERROR], "running"],
])("a threshold with %s", (_, settings, samples, verdict) => {
  expect(after({ ...THRESHOLD, ...settings }, samples).verdict).toBe(verdict);
});

test.each<[string, object, Sample[], string]>([
  ["clear harm", {}, [look(1000)], "failed"],
  ["harm excluded", {}, Array(4).fill(look(100)), "passed"],
  ["too little evidence so far", { count: 3 }, Array(2).fill(look(1, 100)), "running"],
  ["too little evidence in count looks", { count: 3 }, Array(3).fill(look(1, 100)), "inconclusive"],
  ["no traffic", {}, Array(3).fill(look(0, 0)), "inconclusive"],
  ["no traffic after passing", {}, [...Array(4).fill(look(100)), ...Array(5).fill(NO_DATA)], "passed"],
  ["harm after passing", {}, [...Array(4).fill(look(100)), look(5000)], "failed"],
])("a comparison with %s", (_, settings, samples, verdict) => {
  expect(after({ ...COMPARE, ...settings }, samples).verdict).toBe(verdict);
});

test.each([
  [100, "passed"],
  [300, "failed"],
])("a comparison that was stored with no dispersion goes on: %i errors a look have %s", (bad, verdict) => {
  const set = rules(COMPARE);
  const stored = {
    kind: "rate",
    looks: 2,
    weight: 1200,
    canary: 0.010833333333333334,
    stable: 0.009722222222222222,
    worse: [-0.013, -0.766, -3.123, -12.937, -55.245],
    noWorse: [0.433, 0.818, 0.739, -1.411, -20.603],
  };
  const end = Array(4)
    .fill(look(bad))
    .reduce((run, sample) => withSample(run, set, sample, windowOf(run, Date.parse(run.dueAt))), {
      ...startMetric(set, 0, 0),
      passes: 2,
      comparison: stored,
    });
  expect(end).toMatchObject({ verdict, comparison: { looks: 6, weight: 41_200 } });
});

test("a failure says the value and the limit, and an error the provider", () => {
  expect(after(THRESHOLD, [7.123456789]).detail).toBe("7.123 is above max 5");
  expect(after({ ...THRESHOLD, failureLimit: 1 }, [0, 0]).detail).toBe("0 is below min 1 (2 failures)");
  expect(after(THRESHOLD, [ERROR, ERROR]).detail).toBe("provider prom failed 2 times in a row: HTTP 500");
});

test("only a dry run is satisfied by a bad end, and none before its end", () => {
  const dry = { ...THRESHOLD, dryRun: true };
  expect([after(THRESHOLD, [9]), after(dry, [2]), after(dry, [9])].map(isSatisfied)).toEqual([false, false, true]);
});

test("the status keeps the last 20 measurements", () => {
  const values = Array.from({ length: 25 }, (_, index) => index);
  expect(after({ max: 99 }, values).measurements.map(({ value }) => value)).toEqual(values.slice(5));
});

describe("windows", () => {
  test("follow one another in whole seconds, however late the hop", () => {
    expect(windowOf(after(THRESHOLD, [2]), 95_700)).toEqual({ from: 30_000, to: 95_000 });
  });

  test("stay open over an error, but not over missing data", () => {
    expect([ERROR, NO_DATA].map((sample) => after(THRESHOLD, [sample]).from)).toEqual([iso(0), iso(30_000)]);
  });

  test("begin after the delay and the provider's lag", () => {
    expect(startMetric(rules({ ...THRESHOLD, initialDelay: "2m" }), 5000, 0)).toMatchObject({
      from: iso(95_000),
      dueAt: iso(125_000),
    });
  });

  test("of a comparison never begin before the step", () => {
    expect(startMetric(rules({ ...COMPARE, initialDelay: 0 }), 0, 60_000).from).toBe(iso(60_000));
  });

  test("never move back, and allow for the lag, when they start over", () => {
    const run = after(THRESHOLD, [2]);
    for (const again of [restarted, reopened]) {
      expect(again(run, rules(THRESHOLD), 0, 29_000).from).toBe(iso(30_000));
      expect(again(run, rules(THRESHOLD), 5000, 40_000).from).toBe(iso(45_000));
    }
  });
});

test("a reopened comparison gets more looks, and keeps its evidence", () => {
  const run = after({ ...COMPARE, count: 2 }, Array(2).fill(look(1, 100)));
  expect(reopened(run, rules(COMPARE), 0, 99_000)).toMatchObject({
    verdict: "running",
    passes: 0,
    comparison: { looks: 2 },
  });
});

test("a provider that asks to wait is waited for, and makes neither an error nor a pass", () => {
  const run = after(THRESHOLD, Array(8).fill({ kind: "throttled", why: "HTTP 429", afterSeconds: 7 }));
  expect(run).toMatchObject({ verdict: "running", errors: 0, passes: 0, from: iso(0), dueAt: iso(30_000 + 8 * 7000) });
});
