import * as z from "zod";
import { SECOND } from "./duration.ts";
import { choice, duration, fields, flag, integer, number, objectName, opaque, text } from "./fields.ts";

export const MAX_METRICS = 10;

const query = text(4096);

function atLeast(least: number) {
  return number.refine((value) => value >= least, `must be at least ${least}`);
}

/** Set on the analysis for all of its metrics, or on one metric for itself. */
export const schedule = {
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

export const PRESET_SOURCES = ["traefik", "nginx", "istio", "linkerd", "envoyGateway", "alb"] as const;

const preset = fields({
  source: choice(PRESET_SOURCES).describe("The proxy whose metrics the provider has."),
  measure: choice(["successRate", "latency", "errors"]).describe(
    "successRate is from 0 to 1, and latency in milliseconds. errors compares with stable, and takes no min or max.",
  ),
  percentile: integer(1, 99).optional().describe("For latency. Default: 99."),
}).refine(({ measure, percentile }) => measure === "latency" || percentile === undefined, {
  path: ["percentile"],
  error: "goes with latency only",
});

const provider = text(253).describe("A provider of the installation's config, or the built-in pods.");

const queried = {
  name: text(63),
  provider,
  query: query.optional(),
  min: number.optional(),
  max: number.optional(),
  compare: compare.optional().describe("Tests the canary against stable, in place of query, min and max."),
  ...schedule,
};

export const metricFields = {
  ...queried,
  provider: provider.optional(),
  preset: preset.optional().describe("A query that Baton writes, in place of query or compare."),
  job: fields({ spec: opaque.describe("A batch/v1 JobSpec.") })
    .optional()
    .describe("A measurement passes if this Job succeeds. In place of a provider."),
};

type Written = z.infer<z.ZodObject<typeof metricFields>>;

function checkMetric(metric: Written, context: z.RefinementCtx): void {
  const { provider, query, min, max, compare, preset, job, failureLimit } = metric;
  const refuse = (path: string[], message: string): void => context.addIssue({ code: "custom", path, message });
  const limited = (min ?? max) !== undefined;
  const compares = compare !== undefined || preset?.measure === "errors";
  if (job) {
    const beside = (["provider", "query", "min", "max", "compare", "preset"] as const).find(
      (field) => metric[field] !== undefined,
    );
    if (beside) refuse([beside], "has no meaning beside job; remove it");
    return;
  }
  if (!provider) refuse(["provider"], "is required");
  else if (preset && (query ?? compare)) refuse(["preset"], "takes the place of query and compare; remove one");
  else if (preset && compares === limited)
    refuse([], `the preset ${preset.measure} ${compares ? "takes no" : "needs a"} min or max`);
  else if (!preset && (compare ? query !== undefined || limited : !query || !limited))
    refuse([], "give either a query with min or max, or compare");
  if (min !== undefined && max !== undefined && min > max) refuse(["min"], "is above max, so nothing could pass");
  if (compares && failureLimit !== undefined)
    refuse(["failureLimit"], "a comparison fails on its whole evidence, not look by look; use compare.alpha");
}

export function metricList<Item extends z.ZodType<{ name: string }>>(item: Item) {
  return z
    .array(item)
    .min(1, "is empty; give at least one metric")
    .max(MAX_METRICS, `has more than ${MAX_METRICS} metrics; split them over several steps`)
    .refine((metrics) => new Set(metrics.map(({ name }) => name)).size === metrics.length, "two metrics have one name");
}

/** What can be measured with no canary: in a Campaign's bake. */
export const analysis = fields({ ...schedule, metrics: metricList(fields(queried).superRefine(checkMetric)) });

export const argumentName = text(63).regex(/^[\w-]+$/, "use letters, digits, _ and - only");

const templateRef = fields({
  name: objectName,
  clusterScope: flag.optional().describe("It is a ClusterAnalysisTemplate."),
  args: z.record(argumentName, z.string().max(1024)).optional(),
});

export const metric = fields(metricFields).superRefine(checkMetric);

export const releaseAnalysis = fields({
  ...schedule,
  templates: z.array(templateRef).min(1, "is empty; name a template, or remove it").max(MAX_METRICS).optional(),
  metrics: metricList(metric).optional(),
}).refine(({ templates, metrics }) => templates ?? metrics, { path: ["metrics"], error: "is required" });

export const gate = fields({
  hook: text(253).describe("A hook of the installation's config."),
  data: z.record(z.string(), text(1024)).optional().describe("Sent to the hook as it is."),
  interval: duration(SECOND).optional().describe("Between calls, unless the hook asks for another wait. Default: 10s."),
  retries: integer(0, 100).optional().describe("Failed calls in a row that are tolerated. Default: 3."),
  timeout: duration(SECOND).optional().describe("Aborts if the hook has not said yes by then. Default: never."),
});

export type Metric = z.infer<typeof metric> & {
  /** Set where the metric came from a template: the values of the `{{args.NAME}}` in its queries. */
  readonly args?: Readonly<Record<string, string>>;
  /** The index of that template. */
  readonly template?: number;
};
export type Analysis = Omit<z.infer<typeof releaseAnalysis>, "metrics"> & { metrics?: Metric[] };
export type Preset = z.infer<typeof preset>;
export type TemplateRef = z.infer<typeof templateRef>;
export type Gate = z.infer<typeof gate>;
