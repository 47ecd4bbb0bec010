import { campaignReconciler } from "../shared/engine/campaign/reconciler.ts";
import { courseHandler } from "../shared/engine/hop/handler.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = courseHandler(lambdaPorts(), "advance-campaign", campaignReconciler);
