import * as z from "zod";
import { opaque, time } from "./fields.ts";

const measurement = z.object({
  at: time,
  result: z.enum(["pass", "fail", "noData", "error", "undecided"]),
  value: z.number().optional(),
  stable: z.number().optional().describe("In a comparison: stable's figure beside the canary's."),
  output: z.string().optional().describe("The last lines of a failed Job."),
});

export const metricRecord = z.object({
  name: z.string(),
  verdict: z.enum(["running", "passed", "failed", "inconclusive", "waived"]),
  limit: z.string().describe("What it is held to, in words."),
  min: z.number().optional(),
  max: z.number().optional(),
  dryRun: z.boolean().optional(),
  detail: z.string().optional(),
  measurements: z.array(measurement).describe("The latest ones."),
});

const metricRun = metricRecord.extend({
  passes: z.int(),
  failures: z.int(),
  blanks: z.int().describe("Measurements in a row with no data."),
  errors: z.int().describe("Provider errors in a row."),
  from: time.describe("Where the next window starts."),
  dueAt: time,
  voided: z.boolean().optional().describe("Drift was seen, so a new window starts once it is repaired."),
  comparison: opaque.optional(),
  jobs: z.int().optional().describe("How many of its Jobs have ended."),
  jobStartedAt: time.optional(),
});

export const analysisRun = z.object({
  step: z.int().optional().describe("Left out in the background."),
  early: z.boolean().optional().describe("The canary has no traffic yet, so only its crashes are watched."),
  metrics: z.array(metricRun),
});

export const gateRun = z.object({
  dueAt: time,
  failures: z.int(),
  passed: z.boolean().optional(),
  detail: z.string().optional(),
});

export type Measurement = z.infer<typeof measurement>;
export type MetricRecord = z.infer<typeof metricRecord>;
export type MetricRun = z.infer<typeof metricRun>;
export type AnalysisRun = z.infer<typeof analysisRun>;
export type GateRun = z.infer<typeof gateRun>;
