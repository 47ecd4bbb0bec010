import * as z from "zod";
import { metricRecord } from "./analysis-status.ts";
import { opaque, time } from "./fields.ts";

export const weight = z.object({ requested: z.number(), actual: z.number() });
export const finalPhase = z.enum(["Succeeded", "Aborted", "Superseded", "Failed"]);

const attemptEntry = z.object({
  type: z.literal("attempt"),
  at: time,
  attempt: z.int(),
  /** The objects as the claim found them. */
  found: z.object({
    workload: opaque,
    service: opaque.optional(),
    route: opaque.optional(),
    moreRoutes: z.array(opaque).optional(),
  }),
});

const stepEntry = z.object({
  type: z.literal("step"),
  at: time,
  attempt: z.int(),
  step: z.int(),
  description: z.string(),
  state: z.enum(["init", "pending", "updated", "completed", "terminated"]),
  updatedAt: time.optional(),
  finishedAt: time.optional(),
  weight,
  pods: z.array(z.object({ name: z.string(), node: z.string().optional(), ip: z.string().optional() })).optional(),
});

const analysisEntry = z.object({
  type: z.literal("analysis"),
  at: time,
  attempt: z.int(),
  /** Left out for the background analysis. */
  step: z.int().optional(),
  metrics: z.array(metricRecord),
});

export const commandEntry = z.object({
  type: z.literal("command"),
  at: time,
  id: z.string(),
  action: z.string(),
  issuedAt: time,
  actor: z.string().optional(),
  sender: z.string().optional(),
  reason: z.string().optional(),
  result: z.enum(["applied", "ignored", "refused"]),
  detail: z.string().optional(),
});

export const outcomeEntry = z.object({
  type: z.literal("outcome"),
  at: time,
  attempt: z.int(),
  phase: finalPhase,
  message: z.string(),
});

export const historyEntry = z.discriminatedUnion("type", [
  attemptEntry,
  stepEntry,
  analysisEntry,
  commandEntry,
  outcomeEntry,
]);

export type HistoryEntry = z.infer<typeof historyEntry>;
export type AttemptEntry = z.infer<typeof attemptEntry>;
export type StepEntry = z.infer<typeof stepEntry>;
export type CommandEntry = z.infer<typeof commandEntry>;
