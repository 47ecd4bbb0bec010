import type { Holder, StepFunction } from "../../contract/functions.ts";
import { BadInput } from "../../contract/problems.ts";
import { parseStepMessage } from "../../contract/step-message.ts";
import type { Reconciled } from "../../core/model/release.ts";
import { receiveCount, type SqsHandler, sqsHandler } from "../../hosts/lambda/sqs-handler.ts";
import type { QueuedPorts } from "../ports.ts";
import { hop, type Reconciler } from "./hop.ts";
import { type Decider, releaseReconciler } from "./release-reconciler.ts";

export function stepHandler(ports: QueuedPorts, name: StepFunction, step: Decider): SqsHandler {
  return courseHandler(ports, name, releaseReconciler(step));
}

export function courseHandler<T extends Reconciled>(
  ports: QueuedPorts,
  name: Holder,
  reconciler: Reconciler<T>,
): SqsHandler {
  // On the wrong queue a current baton would meet a step that knows nothing of its stage.
  const turn: Reconciler<T>["turn"] = async (context, object, isCurrent) => {
    const { holder } = object.status.baton;
    if (holder !== name) throw new BadInput(`this baton is for ${holder}, not ${name}`);
    return reconciler.turn(context, object, isCurrent);
  };
  return sqsHandler(ports, name, async (scoped, record) =>
    hop(scoped, { ...reconciler, turn }, parseStepMessage(record.body), receiveCount(record) > 1),
  );
}
