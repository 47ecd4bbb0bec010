import { isDeleting, withMetadata } from "../../kubernetes/objects.ts";
import { FINALIZER, isAborting, isFinal, type Reconciled } from "../../model/release.ts";
import { withOwnRecord } from "../copies.ts";

/** A Release or Campaign with what its status asks of the rest of it. The same object if nothing is due. */
export function withDesiredMetadata<T extends Reconciled>(release: T): T {
  return withFinalizer(withPaused(isDeleting(release) ? release : withOwnRecord(release)));
}

function withPaused<T extends Reconciled>(release: T): T {
  const { setPaused } = release.status.orders;
  // It matters only to a retry, and an abort does not wait for the write.
  const aborting = isAborting(release) && !isFinal(release);
  const due = setPaused !== undefined && setPaused !== (release.spec.paused ?? false) && !aborting;
  return due ? { ...release, spec: { ...release.spec, paused: setPaused } } : release;
}

function withFinalizer<T extends Reconciled>(release: T): T {
  const { finalizers = [] } = release.metadata;
  const present = finalizers.includes(FINALIZER);
  if (present && isFinal(release)) {
    return withMetadata(release, { finalizers: finalizers.filter((name) => name !== FINALIZER) });
  }
  if (present || isFinal(release) || isDeleting(release)) return release;
  return withMetadata(release, { finalizers: [...finalizers, FINALIZER] });
}
