import { analysisStep } from "../shared/engine/hop/analysis.ts";
import { stepHandler } from "../shared/engine/hop/handler.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = stepHandler(lambdaPorts(), "run-analysis", analysisStep);
