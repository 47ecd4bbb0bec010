// Whether an engine keeps a status fresh. No engine can write that none is there, so each reader works it out.

import { formatAge, SECOND } from "../../../contract/duration.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { isFinal, type Reconciled } from "../../model/release.ts";

/** Longer than the minute that a sweep may take to find a new Release, or a baton that was lost. */
export const ENGINE_GRACE = 90 * SECOND;

/** When an engine last looked at an object whose baton nobody takes up. Undefined while one does. */
export function unattendedSince(object: Reconciled, now: Instant): Instant | undefined {
  if (isFinal(object)) return undefined;
  const { baton, lastObservedAt = object.metadata.creationTimestamp } = object.status;
  // A sweep that sends the baton again puts its due time off, though no hop has run.
  const due = baton.resent ? instant(lastObservedAt) : Math.max(instant(baton.dueAt), instant(baton.watch?.until));
  return now - due > ENGINE_GRACE ? instant(lastObservedAt) : undefined;
}

export const START_AN_ENGINE = "Start one with: baton serve. If one should be running, see why not with: baton doctor";

export function noEngineWarning(object: Reconciled, now: Instant): string | undefined {
  const since = unattendedSince(object, now);
  if (since === undefined) return undefined;
  const effect = "so its status may be out of date, and nothing will take it further or abort it";
  return `No engine has looked at this ${object.kind} for ${formatAge(now - since)}, ${effect}. ${START_AN_ENGINE}`;
}
