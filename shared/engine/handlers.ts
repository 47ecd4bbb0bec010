import { type QueueName, STEP_FUNCTIONS, type StepFunction } from "../contract/functions.ts";
import { releaseDeployment } from "../core/release/reconcile.ts";
import { evaluatePause } from "../core/release/stages/pause.ts";
import { promoteService } from "../core/release/stages/promote.ts";
import { scaleCanary } from "../core/release/stages/scale.ts";
import { shiftTraffic } from "../core/release/stages/shift.ts";
import type { SqsHandler } from "../hosts/lambda/sqs-handler.ts";
import { campaignReconciler } from "./campaign/reconciler.ts";
import { analysisStep } from "./hop/analysis.ts";
import { claimStep } from "./hop/claim.ts";
import { courseHandler, stepHandler } from "./hop/handler.ts";
import type { Decider } from "./hop/release-reconciler.ts";
import { worldStep } from "./hop/stage.ts";
import { notifyHandler } from "./notify.ts";
import type { QueuedPorts } from "./ports.ts";
import { intakeHandler } from "./requests/intake.ts";

/** Every step at once, for whatever runs them all in one process. A Lambda function imports only its own. */
export const STEPS: Readonly<Record<StepFunction, Decider>> = {
  "claim-deployment": claimStep,
  "scale-canary": worldStep(scaleCanary),
  "shift-traffic": worldStep(shiftTraffic),
  "evaluate-pause": worldStep(evaluatePause),
  "run-analysis": analysisStep,
  "promote-service": worldStep(promoteService),
  "release-deployment": worldStep(releaseDeployment),
};

export function queueHandlers(ports: QueuedPorts): Readonly<Record<QueueName, SqsHandler>> {
  const steps = STEP_FUNCTIONS.map((name) => [name, stepHandler(ports, name, STEPS[name])]);
  return {
    requests: intakeHandler(ports),
    notify: notifyHandler(ports),
    "advance-campaign": courseHandler(ports, "advance-campaign", campaignReconciler),
    ...Object.fromEntries(steps),
  };
}
