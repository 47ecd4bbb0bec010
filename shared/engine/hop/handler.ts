import type { Holder, StepFunction } from "../../contract/functions.ts";
import { BadInput } from "../../contract/problems.ts";
import { parseStepMessage } from "../../contract/step-message.ts";
import type { Reconciled } from "../../core/model/release.ts";
import type { MessageHandler } from "../delivery.ts";
import { hop, type Reconciler } from "./hop.ts";
import { type Decider, releaseReconciler } from "./release-reconciler.ts";

export function releaseHandler(name: StepFunction, decide: Decider): MessageHandler {
  return hopHandler(name, releaseReconciler(decide));
}

export function hopHandler<T extends Reconciled>(name: Holder, reconciler: Reconciler<T>): MessageHandler {
  // On the wrong queue a current baton would meet a function that cannot read what its stage needs.
  const turn: Reconciler<T>["turn"] = async (context, object, isCurrent) => {
    const { holder } = object.status.baton;
    if (holder !== name) throw new BadInput(`this baton is for ${holder}, not ${name}`);
    return reconciler.turn(context, object, isCurrent);
  };
  return async (ports, { body, receives }) => hop(ports, { ...reconciler, turn }, parseStepMessage(body), receives > 1);
}
