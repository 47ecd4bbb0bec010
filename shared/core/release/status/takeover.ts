// Engines that watch one cluster elect no leader. Each keeps the batons that it passes, and takes any that is late.

import { SECOND } from "../../../contract/duration.ts";
import { isDeleting } from "../../kubernetes/objects.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import type { Reconciled } from "../../model/release.ts";

/** Time for whoever created an object to take its first hop, and for the rest of one `kubectl apply` to arrive. */
const NEW = SECOND;
/** Time for a hop that has edited its own object to write the status. */
const EDITED = 250;
const LATE = 5 * SECOND;
/** These hops may wait 10 s for a provider, a hook or another cluster. */
const LATE_AFTER_CALLS = 15 * SECOND;

export interface Takeover {
  readonly at: Instant;
  /** The object has changed in a way that no baton on its way knows of, so it needs a hop whoever has that baton. */
  readonly news: boolean;
}

/** When a watching engine is to send the baton of an object that it has seen `now`, unless the object changes first. */
export function takeoverOf(
  object: Reconciled & { readonly status: { readonly observedGeneration?: number } },
  now: Instant,
): Takeover | undefined {
  const { baton, ending, observedGeneration } = object.status;
  if (!baton.holder) return undefined;
  if (baton.seq === 0) return { at: now + NEW, news: false };
  if (baton.unsent) return { at: now, news: true };
  const edited = (object.metadata.generation ?? 0) > (observedGeneration ?? Number.POSITIVE_INFINITY);
  if (edited || (isDeleting(object) && !ending)) return { at: now + EDITED, news: true };
  const late = baton.holder === "run-analysis" || baton.holder === "advance-campaign" ? LATE_AFTER_CALLS : LATE;
  return { at: Math.max(instant(baton.dueAt), instant(baton.watch?.until)) + late, news: false };
}
