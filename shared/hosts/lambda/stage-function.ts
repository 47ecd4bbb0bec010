import type { StepFunction } from "../../contract/functions.ts";
import { releaseHandler } from "../../engine/hop/handler.ts";
import type { Decider } from "../../engine/hop/release-reconciler.ts";
import { lambdaPorts } from "./ports.ts";
import { type SqsHandler, sqsHandler } from "./sqs-handler.ts";

/** The Lambda function of one holder of a Release's baton. */
export function stageFunction(name: StepFunction, decide: Decider): SqsHandler {
  return sqsHandler(lambdaPorts(), name, releaseHandler(name, decide));
}
