import { isDeleting, withMetadata } from "../../kubernetes/objects.ts";
import { FINALIZER, isAborting, isFinal, type Reconciled } from "../../model/release.ts";
import { withOwnRecord } from "../copies.ts";

/** A Release or Campaign with what its status asks of the rest of it. The same object if nothing is due. */
export function withDesiredMetadata<T extends Reconciled>(object: T): T {
  return withFinalizer(withPaused(isDeleting(object) ? object : withOwnRecord(object)));
}

function withPaused<T extends Reconciled>(object: T): T {
  const { setPaused } = object.status.orders;
  // It matters only to a retry, and an abort does not wait for the write.
  const aborting = isAborting(object) && !isFinal(object);
  const due = setPaused !== undefined && setPaused !== (object.spec.paused ?? false) && !aborting;
  return due ? { ...object, spec: { ...object.spec, paused: setPaused } } : object;
}

function withFinalizer<T extends Reconciled>(object: T): T {
  const { finalizers = [] } = object.metadata;
  const present = finalizers.includes(FINALIZER);
  if (present && isFinal(object)) {
    return withMetadata(object, { finalizers: finalizers.filter((name) => name !== FINALIZER) });
  }
  if (present || isFinal(object) || isDeleting(object)) return object;
  return withMetadata(object, { finalizers: [...finalizers, FINALIZER] });
}
