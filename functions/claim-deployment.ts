import { claimStep } from "../shared/engine/hop/claim.ts";
import { stepHandler } from "../shared/engine/hop/handler.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = stepHandler(lambdaPorts(), "claim-deployment", claimStep);
