import type { Holder, StepFunction } from "../../contract/functions.ts";
import { BadInput } from "../../contract/problems.ts";
import { parseStepMessage } from "../../contract/step-message.ts";
import type { Carried } from "../../core/model/release.ts";
import { receiveCount, type SqsHandler, sqsHandler } from "../../hosts/lambda/sqs-handler.ts";
import type { QueuedPorts } from "../ports.ts";
import { type Course, hop } from "./hop.ts";
import { releaseCourse, type Step } from "./release-reconciler.ts";

export function stepHandler(ports: QueuedPorts, name: StepFunction, step: Step): SqsHandler {
  return courseHandler(ports, name, releaseCourse(step));
}

export function courseHandler<T extends Carried>(ports: QueuedPorts, name: Holder, course: Course<T>): SqsHandler {
  // On the wrong queue a current baton would meet a step that knows nothing of its stage.
  const turn: Course<T>["turn"] = async (leg, object, isCurrent) => {
    const { holder } = object.status.baton;
    if (holder !== name) throw new BadInput(`this baton is for ${holder}, not ${name}`);
    return course.turn(leg, object, isCurrent);
  };
  return sqsHandler(ports, name, async (scoped, record) =>
    hop(scoped, { ...course, turn }, parseStepMessage(record.body), receiveCount(record) > 1),
  );
}
