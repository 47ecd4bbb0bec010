import type { Analysis, Gate, Metric } from "../../../shared/contract/analysis.ts";
import { LIMIT, modelQuery, type Temper } from "../engine/probes.ts";
import type { Random } from "../engine/random.ts";
import type { Shape } from "./app.ts";

type Place = "step" | "background" | "after the switch";

const TEMPERS: readonly Temper[] = ["good", "good", "good", "flaky", "flaky", "patchy", "silent", "down", "bad"];

export function drawAnalysis(random: Random, shape: Shape, place: Place): Analysis {
  const comparable = shape.kind !== "Service" && place !== "after the switch";
  return {
    interval: random.pick(place === "background" ? [10, 30] : [2, 5, 10]),
    count: random.between(1, 3),
    inconclusiveLimit: random.between(0, 2),
    consecutiveErrorLimit: random.between(0, 3),
    onNoData: random.pick([undefined, undefined, "abort", "wait"] as const),
    metrics: ["errors", "latency"]
      .slice(0, random.pick([1, 1, 2]))
      .map((name) => drawMetric(random, name, comparable, place)),
  };
}

function drawMetric(random: Random, name: string, comparable: boolean, place: Place): Metric {
  const temper = random.pick(TEMPERS);
  const test =
    comparable && random.chance(0.25)
      ? {
          count: random.maybe(0.6, 5),
          compare: { bad: modelQuery(name, temper, "bad"), total: modelQuery(name, temper, "total") },
        }
      : { query: modelQuery(name, temper, "value"), max: LIMIT, failureLimit: random.maybe(0.3, 1) };
  const provider = random.pick(["prompt", "prompt", "prompt", "lagging", "lagging", undefined]);
  const measure = provider ? { provider, ...test } : modelJob(name, temper, place === "background");
  return { name, ...measure, initialDelay: random.maybe(0.1, 30), dryRun: random.maybe(0.1, true) };
}

/** A Job's image decides how it ends: well, late, badly, never, or before it has begun. */
const JOB_IMAGES: Readonly<Record<Temper, string>> = {
  good: "test",
  flaky: "test",
  patchy: "test-slow",
  bad: "test-crash",
  silent: "test-unready",
  down: "test-missing",
};

/** Its container's name tells the checkers which metric it measures. */
export function modelJob(metric: string, temper: Temper, background = false): Pick<Metric, "job"> {
  const containers = [{ name: `${background ? "background" : "step"}-${metric}`, image: JOB_IMAGES[temper] }];
  return { job: { spec: { template: { spec: { containers } } } } };
}

export function drawGate(random: Random): Gate {
  const hook = random.pick(TEMPERS);
  return { hook, interval: random.pick([5, 20]), retries: random.between(0, 2), timeout: random.maybe(0.3, 30) };
}
