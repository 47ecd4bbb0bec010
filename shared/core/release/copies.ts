// A Release or Campaign that is restored from a backup, or applied again after it was pruned, is no new request.

import { HOUR, MINUTE } from "../../contract/duration.ts";
import type { Ending, ReleaseStatus } from "../../contract/release-status.ts";
import { type KubeObject, withMetadata } from "../kubernetes/objects.ts";
import { instant, iso } from "../kubernetes/time.ts";
import { pick } from "../kubernetes/values.ts";
import { ISSUED_AT, issuedAt } from "../model/origin.ts";
import { fingerprint, type OwnRecord, recordOn, withRecord } from "../model/record.ts";
import { isFinal, type Reconciled, type Release, withoutPolicySettings } from "../model/release.ts";
import { suggested } from "../model/suggestions.ts";
import { versionDigest } from "./versions.ts";

/** A START expires after an hour, so an object that was created later than this after its request is a copy. */
const LATEST_CREATION = HOUR + 5 * MINUTE;

/** What was noted on the object that this one is a copy of. A copy that has been resumed is its own request. */
export function originalOf(object: Reconciled): OwnRecord | undefined {
  if (object.status.attempt > 1) return undefined;
  const record = recordOn(object);
  if (record) {
    const foreign = record.uid !== undefined && record.uid !== object.metadata.uid;
    return foreign && record.of === fingerprint(withoutPolicySettings(object)) ? record : undefined;
  }
  // Format 1 kept no record.
  const late = instant(object.metadata.creationTimestamp) - issuedAt(object) > LATEST_CREATION;
  return late && object.status.lastObservedAt === undefined
    ? { of: fingerprint(withoutPolicySettings(object)), uid: "" }
    : undefined;
}

/** The object with a record that is up to date. A copy keeps its original's, so that no crash makes it look new. */
export function withOwnRecord<T extends Reconciled>(object: T): T {
  const original = originalOf(object);
  if (original) return withRecord(object, original);
  const { metadata, status } = object;
  const of = fingerprint(withoutPolicySettings(object));
  const ending = isFinal(object) ? status.ending : undefined;
  const { next } = (status as Partial<ReleaseStatus>).templates ?? {};
  const shipped =
    ending?.phase === "Succeeded" && next ? versionDigest(object as Reconciled as Release, next) : undefined;
  return withRecord(withIssuedAt(object, of), {
    of,
    uid: metadata.uid,
    phase: ending?.phase,
    shipped,
    repeat: ending?.repeat,
  });
}

/** A restored copy ranks by its original's age. One that was edited into another request has an age of its own. */
function withIssuedAt<T extends KubeObject>(object: T, of: string): T {
  const record = recordOn(object);
  const edited = record?.uid !== undefined && record.uid !== object.metadata.uid && record.of !== of;
  const annotations = pick(object.metadata.annotations, (key) => !(edited && key.startsWith("baton.dev/")));
  if (annotations?.[ISSUED_AT]) return object;
  return withMetadata(object, {
    annotations: { ...annotations, [ISSUED_AT]: iso(instant(object.metadata.creationTimestamp)) },
  });
}

/** How a copy ends, having changed nothing. `runs` says whether the version that its original shipped still does. */
export function endingOfCopy(copy: KubeObject, original: OwnRecord, runs: boolean): Omit<Ending, "at"> {
  const { kind } = copy;
  const { phase = "Aborted", repeat } = original;
  const past = original.phase
    ? `ended as ${original.phase}`
    : "was in flight when it was saved, and may have been aborted since";
  const cause = `This ${kind} was restored or applied again. It ${past}, so it releases nothing now.`;
  if (phase === "Succeeded" && runs) return { phase, repeat, reason: `${cause} The target still runs its version.` };
  const fix =
    phase === "Aborted" && !repeat
      ? `To try it, use: ${suggested("resume", copy)}`
      : "To release this change again, give it a new name.";
  return { phase: phase === "Succeeded" ? "Superseded" : phase, repeat, reason: `${cause} ${fix}` };
}
