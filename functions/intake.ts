import { handleIntake } from "../shared/engine/requests/intake.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";
import { sqsHandler } from "../shared/hosts/lambda/sqs-handler.ts";

export const handler = sqsHandler(lambdaPorts(), "requests", handleIntake);
