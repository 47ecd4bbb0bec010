import { intakeHandler } from "../shared/engine/requests/intake.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = intakeHandler(lambdaPorts());
