import { inspectHandler } from "../shared/engine/inspect/inspect.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

export const handler = inspectHandler(lambdaPorts());
