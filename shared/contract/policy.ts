import * as z from "zod";
import { condition } from "./condition.ts";
import { fields, flag, integer } from "./fields.ts";
import { releaseSettings, target } from "./release-spec.ts";

/** The CRD refuses the same, so that `kubectl apply` says so at once. */
export const TRIGGER_NEEDS = {
  strategy: "a trigger needs a strategy to release edits with; add spec.strategy",
  Service: "a Service has no template to watch; remove spec.trigger",
  DaemonSet:
    "an edit of a DaemonSet cannot be held, as a new node or a recreated pod gets it at once; remove spec.trigger, and release with spec.change",
} as const;

/** A target's standing settings. A Release's own fields win, unless `enforce` is set. */
export const policySpec = fields({
  target,
  ...releaseSettings,
  trigger: z
    .enum(["onTemplateChange"])
    .optional()
    .describe("Hold every edit of the target's pod template, and make a Release of it."),
  enforce: flag.optional().describe("Releases may change images only, keep these settings, and skip no step."),
  historyLimit: integer(1, 100).optional().describe("Finished Releases to keep. Default: 10."),
})
  .refine(({ trigger, strategy }) => !trigger || strategy, { path: ["trigger"], error: TRIGGER_NEEDS.strategy })
  .superRefine(({ trigger, target: { kind } }, context) => {
    if (trigger && (kind === "Service" || kind === "DaemonSet"))
      context.addIssue({ code: "custom", path: ["trigger"], message: TRIGGER_NEEDS[kind] });
  });

export type PolicySpec = z.infer<typeof policySpec>;

export const policyStatus = z.object({
  observedGeneration: z.int(),
  conditions: z.array(condition).optional().describe("Ready: the policy can work, and its trigger holds edits."),
});

export type PolicyStatus = z.infer<typeof policyStatus>;
