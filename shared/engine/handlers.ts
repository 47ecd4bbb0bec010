import { type QueueName, STEP_FUNCTIONS, type StepFunction } from "../contract/functions.ts";
import { campaignReconciler } from "./campaign/reconciler.ts";
import type { MessageHandler } from "./delivery.ts";
import { decideAnalysis } from "./hop/analysis.ts";
import { decideClaim } from "./hop/claim.ts";
import { hopHandler, releaseHandler } from "./hop/handler.ts";
import type { Decider } from "./hop/release-reconciler.ts";
import { decideStage } from "./hop/stage.ts";
import { handleNotify } from "./notify.ts";
import { handleIntake } from "./requests/intake.ts";

export const DECIDERS: Readonly<Record<StepFunction, Decider>> = {
  "claim-deployment": decideClaim,
  "scale-canary": decideStage,
  "shift-traffic": decideStage,
  "evaluate-pause": decideStage,
  "run-analysis": decideAnalysis,
  "promote-service": decideStage,
  "release-deployment": decideStage,
};

/** Every queue's handler, for a host that runs them all. A Lambda function imports only its own. */
export const HANDLERS: Readonly<Record<QueueName, MessageHandler>> = {
  requests: handleIntake,
  notify: handleNotify,
  "advance-campaign": hopHandler("advance-campaign", campaignReconciler),
  ...Object.fromEntries(STEP_FUNCTIONS.map((name) => [name, releaseHandler(name, DECIDERS[name])])),
} as Record<QueueName, MessageHandler>;
