import { handleNotify } from "../shared/engine/notify.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";
import { sqsHandler } from "../shared/hosts/lambda/sqs-handler.ts";

export const handler = sqsHandler(lambdaPorts(), "notify", handleNotify);
