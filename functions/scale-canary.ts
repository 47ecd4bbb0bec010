import { scaleCanary } from "../shared/core/release/stages/scale.ts";
import { stepHandler } from "../shared/engine/hop/handler.ts";
import { worldStep } from "../shared/engine/hop/stage.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = stepHandler(lambdaPorts(), "scale-canary", worldStep(scaleCanary));
