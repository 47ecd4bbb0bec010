import * as z from "zod";
import { time } from "./fields.ts";

export const condition = z.object({
  type: z.string(),
  status: z.enum(["True", "False"]),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: time,
});

export type Condition = z.infer<typeof condition>;
