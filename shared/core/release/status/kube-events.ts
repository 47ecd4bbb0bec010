import type { KubeObject } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { digest } from "../../kubernetes/values.ts";
import type { Release } from "../../model/release.ts";
import { clipMessage } from "../../model/suggestions.ts";
import { driverOf } from "../../targets/index.ts";
import type { Narrated } from "./events.ts";
import { type Happening, storyOf } from "./story.ts";

interface ObjectReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
}

/** A core/v1 Event, which is what `kubectl describe` reads. */
export interface KubeEvent extends KubeObject, Omit<Happening, "key"> {
  readonly involvedObject: ObjectReference;
  readonly source: { readonly component: string };
  readonly reportingComponent: string;
  readonly firstTimestamp: string;
  readonly lastTimestamp: string;
  readonly count: number;
}

const COMPONENT = "baton";
const MAX_MESSAGE = 1000;
const MAX_NAME_PREFIX = 200;

/** Within a step. A reason that is not listed, such as that of some trouble, comes in the place of the empty one. */
const ORDER = ["Started", "Step", "Wave", "Paused", "", "MetricFailed", "Command", "Promoting", "Aborting", "Stalled"];
const OUTCOMES = ["Promoted", "Aborted", "Superseded", "Failed"];

/** The Events of a turn or a command: on the Release or Campaign, and on the target once that is claimed. */
export function kubeEventsOf(before: Narrated, after: Narrated, now: Instant): KubeEvent[] {
  const { apiVersion, kind, metadata } = after;
  const { namespace, name, uid } = metadata;
  const event = (happening: Happening, involvedObject: ObjectReference, prefix = ""): KubeEvent => ({
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace, name: nameOf(after, happening, involvedObject) },
    involvedObject,
    type: happening.type,
    reason: happening.reason,
    message: clipMessage(prefix + happening.message, MAX_MESSAGE),
    source: { component: COMPONENT },
    reportingComponent: COMPONENT,
    firstTimestamp: iso(now),
    lastTimestamp: iso(now),
    count: 1,
  });
  const target = kind === "Release" ? claimedTarget(after as Release) : undefined;
  return storyOf(before, after).flatMap((happening) => [
    event(happening, { apiVersion, kind, namespace, name, uid }),
    ...(target ? [event(happening, target, `Release ${name}: `)] : []),
  ]);
}

function claimedTarget(release: Release): ObjectReference | undefined {
  const { metadata, spec, status } = release;
  const { apiVersion, kind } = driverOf(release).kind;
  const uid = status.claim?.targetUid;
  return uid ? { apiVersion, kind, namespace: metadata.namespace, name: spec.target.name, uid } : undefined;
}

/**
 * A repeat has the same name, so the API server refuses it, and what flaps cannot flood a namespace. Names also sort
 * as things happen, since kubectl sorts by whole seconds and leaves the rest in the order of names.
 */
function nameOf({ metadata, status }: Narrated, { reason, key }: Happening, on: ObjectReference): string {
  const rank = OUTCOMES.includes(reason) ? ORDER.length : ORDER.indexOf(ORDER.includes(reason) ? reason : "");
  const place = [status.attempt, (status.step ?? -1) + 1, rank].map((each) => String(each).padStart(3, "0")).join("");
  const prefix = metadata.name.slice(0, MAX_NAME_PREFIX).replace(/[.-]+$/, "");
  return `${prefix}.${place}${digest([metadata.uid, on.uid, reason, key], 10)}`;
}
