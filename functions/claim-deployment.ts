import { decideClaim } from "../shared/engine/hop/claim.ts";
import { stageFunction } from "../shared/hosts/lambda/stage-function.ts";

export const handler = stageFunction("claim-deployment", decideClaim);
