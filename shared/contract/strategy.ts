import * as z from "zod";
import { releaseAnalysis as analysis, gate } from "./analysis.ts";
import { dnsLabel, duration, fields, flag, integer, oneOf, percent, text } from "./fields.ts";
import { MAX_STEPS } from "./limits.ts";

export const replicas = integer(1, 100_000);

const token = text(256).regex(/^[\w!#$%&'*+.^`|~-]+$/, "use letters, digits and - only");

const match = oneOf({
  header: fields({ name: token, value: text(1024).regex(/^[ -~]+$/, "use printable ASCII only") }),
  cookie: fields({ name: token, value: text(256).regex(/^[!#-+\--:<-[\]-~]+$/, 'leave out spaces and ",;\\') }),
});

const canaryStep = oneOf({
  setWeight: percent.describe("The share of traffic, in percent, that the new version gets."),
  pause: fields({ duration: duration().optional() }).describe("Waits for the duration, or without one for PROMOTE."),
  analysis: analysis.describe("Waits until every metric has passed, and aborts if one fails."),
  gate: gate.describe("Waits until a hook says yes."),
  setCanaryScale: oneOf({
    replicas,
    weight: percent.describe("A percentage of stable's size."),
    matchTrafficWeight: z.literal(true),
  }).describe("Sizes the canary apart from its traffic, from this step on. Needs a router."),
  setHeaderRoute: fields({ name: dnsLabel, match: match.optional() }).describe(
    "Sends requests that match to the canary; the same name without a match ends that. Needs a router.",
  ),
  setMirrorRoute: fields({ percent }).describe("Copies this share of requests to the canary; 0 ends that."),
});

const canary = fields({
  analysis: analysis.optional().describe("Runs in the background while the canary has traffic."),
  steps: z.array(canaryStep).max(MAX_STEPS, `has more than ${MAX_STEPS} steps; merge some`),
});

const blueGreen = fields({
  previewService: dnsLabel.optional().describe("A Service of yours that is pointed at the new version first."),
  previewReplicaCount: replicas.optional().describe("Pods in the preview. Default: stable's size."),
  prePromotionAnalysis: analysis.optional().describe("Must pass before the switch."),
  postPromotionAnalysis: analysis.optional().describe("Must pass after the switch, while the old pods still run."),
  autoPromotionEnabled: flag.optional().describe("False waits for PROMOTE before the switch. Default: true."),
  autoPromotionSeconds: integer(0, 31_622_400).optional().describe("The wait before the switch. Default: 0."),
  scaleDownDelaySeconds: integer(0, 31_622_400).optional().describe("How long old pods stay after it. Default: 30."),
}).refine(({ autoPromotionEnabled, autoPromotionSeconds }) => autoPromotionEnabled !== false || !autoPromotionSeconds, {
  path: ["autoPromotionSeconds"],
  error: "has no effect while autoPromotionEnabled is false; remove one of the two",
});

export const strategy = oneOf({ canary, blueGreen });

export type Strategy = z.infer<typeof strategy>;
export type CanaryStep = z.infer<typeof canaryStep>;
export type BlueGreen = z.infer<typeof blueGreen>;
export type RequestMatch = z.infer<typeof match>;
export type CanaryScale = NonNullable<CanaryStep["setCanaryScale"]>;
