import { KINDS } from "../kubernetes/kinds.ts";
import { isDeleting, isService, type KubeObject, type Service, withMetadata } from "../kubernetes/objects.ts";
import { pinned } from "../kubernetes/selectors.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { type Effect, update } from "../model/decision.ts";
import type { Target } from "../model/observed.ts";
import type { Marked } from "../model/preflight.ts";
import { holdsClaim, type StoredRelease } from "../model/release.ts";
import type { Route } from "../model/router.ts";
import { drainTime } from "../model/settings.ts";
import { DRAIN_ANNOTATION } from "../ownership/copies.ts";
import { isBatonsOwn, markLabel, markOn, markOwners, markStateOn, unmarked } from "../ownership/marks.ts";
import { routeNote, withSplit } from "../ownership/route-mark.ts";
import type { Undoing } from "../targets/driver.ts";
import { driverFor, TARGETS } from "../targets/index.ts";
import { restoredBudget } from "../traffic/budgets.ts";

const DRAINING_SINCE = "baton.dev/draining-since";

/** The Releases must have been read after the marks, or one that claimed in between would pass for dead. */
export function deadOwners(marked: readonly KubeObject[], releases: readonly StoredRelease[]): string[] {
  const alive = new Set(releases.filter(holdsClaim).map(({ metadata }) => metadata.uid));
  return [...new Set(marked.flatMap(markOwners))].filter((owner) => !alive.has(owner));
}

/** The part that a claim may clean up. It has read one namespace's Releases, so the owner may be alive in another. */
export function leftoversOf(namespace: string, owner: string, { objects, routes, revisions }: Marked): Marked {
  const served = ({ object }: Route): string | undefined =>
    routeNote(object, owner)?.backends.namespace ?? object.metadata.namespace;
  return {
    revisions,
    objects: objects.filter(({ metadata }) => metadata.namespace === namespace),
    routes: routes.filter((route) => served(route) === namespace),
  };
}

export interface Cleanup {
  readonly effects: readonly Effect[];
  /** Whether the next pass may follow at once. */
  readonly again: boolean;
  /** What it waits for, if that is more than time. */
  readonly why?: string;
}

/** The next writes that undo what a dead owner left, in the order of an abort and from the marks alone. */
export function cleanUp(owner: string, marked: Marked, now: Instant): Cleanup {
  const objects = marked.objects.filter((object) => markOn(object, owner) !== undefined);
  const markedRoutes = marked.routes.filter(({ object }) => markOn(object, owner) !== undefined);
  const routeCopies = markedRoutes.map(({ object }) => object).filter(isBatonsOwn);
  const routes = markedRoutes.filter(({ object }) => !isBatonsOwn(object));
  // Subsets are pins, so they stay for as long as the canary does.
  const offCanaryRoute = (route: Route): KubeObject =>
    route.router.subsetsOf ? route.object : restoredRoute(route, owner);
  const theirs = objects.filter((object) => !isBatonsOwn(object));
  const isJob = ({ kind }: KubeObject): boolean => kind === KINDS.Job.kind;
  const copies = objects.filter((object) => isBatonsOwn(object) && !isJob(object));
  const offCanary = (object: KubeObject): KubeObject =>
    ["canary", "budget"].includes(markStateOn(object, owner) ?? "") ? restored(object, owner) : object;
  // As in an abort, every mark is rewritten first: the owner may be gone and still have a handler that is stalled.
  const withdrawals = [
    ...[...routeCopies, ...objects.filter((job) => isJob(job) && !isDeleting(job))].map(
      (object): Effect => ({ verb: "delete", object, independent: true }),
    ),
    ...routes
      .flatMap((route) => update(route.object, fenced(offCanaryRoute(route), owner)))
      .map((each) => ({ ...each, independent: true })),
    ...[...theirs, ...copies].flatMap((object) => update(object, fenced(offCanary(object), owner))),
  ];
  if (withdrawals.length > 0) return { effects: withdrawals, again: true };
  const replacements = theirs.map((target) => undoReplacement(target, owner, marked, now)).find(Boolean);
  if (replacements) {
    // Neither version has all the pods, so no Service stays pinned meanwhile.
    const unpins = theirs.filter(isService).flatMap((service) => update(service, restored(service, owner)));
    const effects = unpins.length > 0 ? unpins : replacements.effects;
    return { effects, again: effects.length > 0, why: replacements.why };
  }
  if (copies.length > 0) return removeCopies(copies, now);
  const restorations = [
    ...routes.flatMap((route) => update(route.object, restoredRoute(route, owner))),
    ...theirs.toSorted(servicesFirst).flatMap((object) => update(object, restored(object, owner))),
  ];
  if (restorations.length > 0) return { effects: restorations, again: true };
  const rest = [...routes.map(({ object }) => object), ...theirs.toSorted(servicesFirst)];
  return { effects: rest.flatMap((object) => update(object, unmarked(object, owner))), again: false };
}

function undoReplacement(target: KubeObject, owner: string, { revisions }: Marked, now: Instant): Undoing | undefined {
  const found = revisions?.[target.metadata.uid ?? ""];
  return found && driverFor(target).pods?.inPlace?.undoLeftover({ ...found, target: target as Target }, owner, now);
}

/** A workload's mark comes off last, since it is what keeps the next Release out. */
function servicesFirst(a: KubeObject, b: KubeObject): number {
  return Number(hasPods(a)) - Number(hasPods(b));
}

function hasPods(object: KubeObject): boolean {
  return Object.values(TARGETS).some(({ kind, pods }) => pods && kind.kind === object.kind);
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
  const state = markStateOn(object, owner);
  if (state === "stable" || state === "canary") return pinned(object as Service, undefined);
  if (state === "budget") return restoredBudget(object, owner);
  return driverFor(object).giveBackLeftover?.(object as Target) ?? object;
}

function removeCopies(copies: readonly KubeObject[], now: Instant): Cleanup {
  const canaries = copies.filter(hasPods);
  // The object that may have had traffic: a canary with pods, or the canary Service of a Service target.
  const served =
    canaries.length > 0 ? canaries.find((each) => driverFor(each).pods?.describe(each as Target).replicas) : copies[0];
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
