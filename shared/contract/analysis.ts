import * as z from "zod";
import { SECOND } from "./duration.ts";
import { choice, duration, fields, flag, integer, number, text } from "./fields.ts";

const MAX_METRICS = 10;

const query = text(4096);

function atLeast(least: number) {
  return number.refine((value) => value >= least, `must be at least ${least}`);
}

/** Set on the analysis for all of its metrics, or on one metric for itself. */
const schedule = {
  interval: duration(SECOND).optional().describe("Between measurements. Default: 30s."),
  initialDelay: duration().optional().describe("Before the first measurement. Default: one interval."),
  count: integer(1, 10_000)
    .optional()
    .describe("Measurements that must pass (default 3; in the background 1), or the most looks of a comparison (20)."),
  failureLimit: integer(0, 10_000).optional().describe("Failed measurements that are tolerated. Default: 0."),
  inconclusiveLimit: integer(0, 10_000).optional().describe("Measurements in a row that may have no data. Default: 2."),
  consecutiveErrorLimit: integer(0, 10_000)
    .optional()
    .describe("Provider errors in a row that are tolerated. Default: 4."),
  onNoData: choice(["pause", "abort", "wait"]).optional().describe("Past inconclusiveLimit. Default: pause."),
  dryRun: flag.optional().describe("Measures and records, but never aborts or pauses."),
};

const compare = fields({
  bad: query.optional().describe("For a rate: the count of bad events in {{window}}."),
  total: query.optional().describe("For a rate: the count of all events in {{window}}."),
  value: query.optional().describe("For a value such as latency."),
  alpha: number
    .refine((value) => value > 0 && value < 1, "must be between 0 and 1")
    .optional()
    .describe("The most that a wrong verdict may happen. Default: 0.05."),
  tolerance: atLeast(0).optional().describe("How much worse than stable is tolerated: 0.5 is half as much again."),
  margin: atLeast(0).optional().describe("Tolerated on top of that, in the metric's own unit."),
  burst: atLeast(1)
    .optional()
    .describe(
      "For a rate: the most bad events that one cause makes at once. Default: learned from the looks, up to 20.",
    ),
  higherIsBetter: flag.optional().describe("For a value."),
})
  .refine(({ bad, total, value }) => (value ? !bad && !total : bad && total), "give either bad and total, or value")
  .refine(({ value, burst }) => !value || burst === undefined, {
    path: ["burst"],
    error: "goes with bad and total only",
  })
  .refine(({ value, higherIsBetter }) => value || higherIsBetter === undefined, {
    path: ["higherIsBetter"],
    error: "goes with value only",
  });

const metric = fields({
  name: text(63),
  provider: text(253).describe("A provider of the installation's config, or the built-in pods."),
  query: query.optional(),
  min: number.optional(),
  max: number.optional(),
  compare: compare.optional().describe("Tests the canary against stable, in place of query, min and max."),
  ...schedule,
})
  .refine(
    ({ query, min, max, compare }) =>
      compare ? (query ?? min ?? max) === undefined : query && (min ?? max) !== undefined,
    "give either a query with min or max, or compare",
  )
  .refine(({ min, max }) => min === undefined || max === undefined || min <= max, {
    path: ["min"],
    error: "is above max, so nothing could pass",
  })
  .refine(({ compare, failureLimit }) => !compare || failureLimit === undefined, {
    path: ["failureLimit"],
    error: "a comparison fails on its whole evidence, not look by look; use compare.alpha",
  });

export const analysis = fields({
  ...schedule,
  metrics: z
    .array(metric)
    .min(1, "is empty; give at least one metric")
    .max(MAX_METRICS, `has more than ${MAX_METRICS} metrics; split them over several steps`)
    .refine((metrics) => new Set(metrics.map(({ name }) => name)).size === metrics.length, "two metrics have one name"),
});

export const gate = fields({
  hook: text(253).describe("A hook of the installation's config."),
  data: z.record(z.string(), text(1024)).optional().describe("Sent to the hook as it is."),
  interval: duration(SECOND).optional().describe("Between calls, unless the hook asks for another wait. Default: 10s."),
  retries: integer(0, 100).optional().describe("Failed calls in a row that are tolerated. Default: 3."),
  timeout: duration(SECOND).optional().describe("Aborts if the hook has not said yes by then. Default: never."),
});

export type Analysis = z.infer<typeof analysis>;
export type Metric = z.infer<typeof metric>;
export type Gate = z.infer<typeof gate>;
