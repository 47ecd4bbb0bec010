import { decideAnalysis } from "../shared/engine/hop/analysis.ts";
import { stageFunction } from "../shared/hosts/lambda/stage-function.ts";

export const handler = stageFunction("run-analysis", decideAnalysis);
