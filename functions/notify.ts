import { notifyHandler } from "../shared/engine/notify.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = notifyHandler(lambdaPorts());
