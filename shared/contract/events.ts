import * as z from "zod";
import { time } from "./fields.ts";
import { weight } from "./history.ts";

export const EVENT_TYPES = ["started", "step", "paused", "promoted", "aborted", "stalled", "refused"] as const;

const imageChange = z.object({ container: z.string(), from: z.string().optional(), to: z.string() });

/** Delivered at least once and in no set order. Fields may be added within a version, and none is removed. */
export const event = z.looseObject({
  version: z.literal(1),
  id: z.string().describe("The same on every delivery of one event."),
  type: z.enum(EVENT_TYPES),
  time,
  requestId: z.string().describe("The id of the START, or of the request that was refused."),
  cluster: z.string().optional(),
  namespace: z.string().optional(),
  kind: z.string().optional().describe("Release, Campaign or Rollout."),
  name: z.string().optional(),
  seq: z.int().optional().describe("Orders the events of one object."),
  action: z.string().optional().describe("Of a refused request."),
  target: z.object({ kind: z.string(), name: z.string() }).optional(),
  phase: z.string().optional(),
  step: z.int().optional().describe("An index into the steps or waves, from 0."),
  progress: z.string().optional().describe("The step or wave as people count it, and how many there are: 2/4."),
  images: z.array(imageChange).optional().describe("The images that a Release changes."),
  command: z.string().optional().describe("The action of the request that `actor` and `reason` come from."),
  actor: z.string().optional(),
  reason: z.string().optional(),
  rollback: z.boolean().optional().describe("It brings an earlier version back."),
  needsPerson: z.boolean().optional().describe("Of a pause: nothing but a command or an edit will end it."),
  pauseReasons: z.array(z.string()).optional().describe("Of a pause: every reason that holds."),
  weight: weight.optional(),
  message: z.string(),
});

export type BatonEvent = z.infer<typeof event>;
export type EventType = BatonEvent["type"];
export type ImageChange = z.infer<typeof imageChange>;
