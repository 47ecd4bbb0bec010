import { campaignReconciler } from "../shared/engine/campaign/reconciler.ts";
import { hopHandler } from "../shared/engine/hop/handler.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";
import { sqsHandler } from "../shared/hosts/lambda/sqs-handler.ts";

export const handler = sqsHandler(
  lambdaPorts(),
  "advance-campaign",
  hopHandler("advance-campaign", campaignReconciler),
);
