import { type Deployment, isDeployment, isService, type KubeObject, withMetadata } from "../kubernetes/objects.ts";
import { pinned } from "../kubernetes/selectors.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { digest } from "../kubernetes/values.ts";
import { type Effect, update } from "../model/decision.ts";
import { holdsClaim, type StoredRelease } from "../model/release.ts";
import { drainTime } from "../model/settings.ts";
import { DRAIN_ANNOTATION } from "../ownership/copies.ts";
import {
  HOLD_LABEL,
  isBatonsOwn,
  markLabel,
  markOn,
  markOwners,
  markStateOn,
  UNPAUSE_LABEL,
  unmarked,
} from "../ownership/marks.ts";
import { type Route, routeNote, withSplit } from "../ownership/route-mark.ts";

const DRAINING_SINCE = "baton.dev/draining-since";

/** Objects that bear a mark. */
export interface Marked {
  readonly objects: readonly KubeObject[];
  readonly routes: readonly Route[];
}

/** The Releases must have been read after the marks, or one that claimed in between would pass for dead. */
export function deadOwners(marked: readonly KubeObject[], releases: readonly StoredRelease[]): string[] {
  const alive = new Set(releases.filter(holdsClaim).map(({ metadata }) => metadata.uid));
  return [...new Set(marked.flatMap(markOwners))].filter((owner) => !alive.has(owner));
}

/** The part that a claim may clean up. It has read one namespace's Releases, so the owner may be alive in another. */
export function leftoversOf(namespace: string, owner: string, { objects, routes }: Marked): Marked {
  const served = ({ object }: Route): string | undefined =>
    routeNote(object, owner)?.backends.namespace ?? object.metadata.namespace;
  return {
    objects: objects.filter(({ metadata }) => metadata.namespace === namespace),
    routes: routes.filter((route) => served(route) === namespace),
  };
}

export interface Cleanup {
  readonly effects: readonly Effect[];
  /** Whether the next pass may follow at once. */
  readonly again: boolean;
}

/** The next writes that undo what a dead owner left, in the order of an abort and from the marks alone. */
export function cleanUp(owner: string, marked: Marked, now: Instant): Cleanup {
  const objects = marked.objects.filter((object) => markOn(object, owner) !== undefined);
  const routes = marked.routes.filter(({ object }) => markOn(object, owner) !== undefined);
  const theirs = objects.filter((object) => !isBatonsOwn(object));
  const copies = objects.filter(isBatonsOwn);
  const offCanary = (object: KubeObject): KubeObject =>
    markStateOn(object, owner) === "canary" ? restored(object, owner) : object;
  // As in an abort, every mark is rewritten first: the owner may be gone and still have a handler that is stalled.
  const withdrawals = [
    ...routes.flatMap((route) => update(route.object, fenced(restoredRoute(route, owner), owner))),
    ...objects.flatMap((object) => update(object, fenced(offCanary(object), owner))),
  ];
  if (withdrawals.length > 0) return { effects: withdrawals, again: true };
  if (copies.length > 0) return removeCopies(copies, now);
  const restorations = theirs.toSorted(servicesFirst).flatMap((object) => update(object, restored(object, owner)));
  if (restorations.length > 0) return { effects: restorations, again: true };
  const rest = [...routes.map(({ object }) => object), ...theirs.toSorted(servicesFirst)];
  return { effects: rest.flatMap((object) => update(object, unmarked(object, owner))), again: false };
}

function servicesFirst(a: KubeObject, b: KubeObject): number {
  return Number(isDeployment(a)) - Number(isDeployment(b));
}

function fenced(object: KubeObject, owner: string): KubeObject {
  return withMetadata(object, {
    labels: { ...object.metadata.labels, [markLabel(owner)]: `swept.${markStateOn(object, owner)}` },
  });
}

function restoredRoute(route: Route, owner: string): KubeObject {
  const note = routeNote(route.object, owner);
  return note ? withSplit(route, owner, note.backends) : route.object;
}

function restored(object: KubeObject, owner: string): KubeObject {
  if (isDeployment(object)) return unpausedIfSafe(object);
  const hold = markStateOn(object, owner);
  return isService(object) && (hold === "stable" || hold === "canary") ? pinned(object, undefined) : object;
}

function unpausedIfSafe(target: Deployment): Deployment {
  const { labels = {} } = target.metadata;
  if (labels[HOLD_LABEL] !== "paused" || labels[UNPAUSE_LABEL] !== digest(target.spec.template)) return target;
  const opened = withMetadata(target, { labels: { ...labels, [HOLD_LABEL]: "returned" } });
  return { ...opened, spec: { ...target.spec, paused: undefined } };
}

function removeCopies(copies: readonly KubeObject[], now: Instant): Cleanup {
  const canaries = copies.filter(isDeployment);
  // The object that may have had traffic: a canary with pods, or the canary Service of a Service target.
  const served = canaries.length > 0 ? canaries.find(({ spec }) => (spec.replicas ?? 0) > 0) : copies[0];
  const deletions = copies.map((object): Effect => ({ verb: "delete", object }));
  if (!served) return { effects: deletions, again: true };
  const { annotations = {} } = served.metadata;
  const since = annotations[DRAINING_SINCE];
  if (since === undefined) {
    const stamped = withMetadata(served, { annotations: { ...annotations, [DRAINING_SINCE]: iso(now) } });
    return { effects: update(served, stamped), again: true };
  }
  const draining = now < instant(since) + drainTime({ drain: annotations[DRAIN_ANNOTATION] });
  return { effects: draining ? [] : deletions, again: false };
}
