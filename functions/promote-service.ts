import { decideStage } from "../shared/engine/hop/stage.ts";
import { stageFunction } from "../shared/hosts/lambda/stage-function.ts";

export const handler = stageFunction("promote-service", decideStage);
