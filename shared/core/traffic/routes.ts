import { type KubeObject, nameOf, withMetadata } from "../kubernetes/objects.ts";
import { digest } from "../kubernetes/values.ts";
import type { WaitReason } from "../model/decision.ts";
import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release } from "../model/release.ts";
import { type Backends, NO_SPLIT, pointsAt, type Route, routeAt, type Split } from "../model/router.ts";
import { routeRefs, subsetRuleName } from "../model/settings.ts";
import { ownership } from "../ownership/copies.ts";
import { type Edit, edit, markOf } from "../ownership/edits.ts";
import { isBatonsOwn, marked, markOn } from "../ownership/marks.ts";
import { markedRoute } from "../ownership/route-mark.ts";
import { completeSplit } from "./splits.ts";

type Routes = Pick<Observed, "routes">;

/** Each route is written whatever becomes of the others' writes, so that none holds up an abort. */
export function routeEdits(
  release: Release,
  { routes }: Routes,
  backends: Backends,
  split: DesiredState["split"],
): Edit[] {
  const edits = routes.flatMap((route) =>
    split === "keep" ? fence(release, route) : splitEdits(release, route, backends, split),
  );
  return edits.map((each) => ({ ...each, independent: true }));
}

function fence(release: Release, { object, copy }: Route): Edit[] {
  const ours = copy && markOn(copy, release.metadata.uid) ? [copy] : [];
  return [object, ...ours].flatMap((each) => edit(each, marked(each, markOf(release, "route", "kept"))));
}

function splitEdits(release: Release, route: Route, backends: Backends, wanted: Split | "restored"): Edit[] {
  const split = wanted === "restored" ? undefined : completeSplit(release, capped(release, route, backends, wanted));
  const mark = markOf(release, "route", digest([split ?? wanted, backends]));
  const after = markedRoute(route, mark, backends, split);
  return [
    ...edit(route.object, after),
    ...copyEdits(release, { ...route, object: after }, backends, split ?? NO_SPLIT),
  ];
}

/** A route that had fallen behind the others gains nothing while traffic leaves the canary. */
function capped({ status }: Release, route: Route, backends: Backends, split: Split): Split {
  if (!status.ending || split.weight === 0) return split;
  return { ...split, weight: Math.min(split.weight, Math.ceil(routedShare({ routes: [route] }, backends))) };
}

/** No mark can fence a create, so a copy is made with no traffic, and gets its split in a second write. */
function copyEdits(release: Release, { object, router, copy }: Route, backends: Backends, wanted: Split): Edit[] {
  const { ending, shifted } = release.status;
  if (copy ? !isBatonsOwn(copy) || (ending && !markOn(copy, release.metadata.uid)) : ending) return [];
  const split = copy ? wanted : NO_SPLIT;
  const made = router.copy?.of(object, backends, split, copy);
  if (!made) return [];
  const owned = withMetadata(made, { labels: { ...made.metadata.labels, ...ownership(release).labels } });
  const edits = edit(copy, marked(owned, markOf(release, "route", digest([split, backends]))));
  return edits.map((each) => ({ ...each, remakes: !copy && shifted !== undefined }));
}

/** The routes, Baton's copies of them, and the object that defines their subsets. */
export function routeObjects({ routes, routeCopies = [], subsetRule }: Observed): KubeObject[] {
  return [...routes.map(({ object }) => object), ...routeCopies, ...(subsetRule ? [subsetRule.object] : [])];
}

/** The largest percentage that the canary has in any of the routes, as they are written. */
export function routedShare({ routes }: Routes, backends: Backends | undefined): number {
  if (!backends) return 0;
  return Math.max(0, ...routes.map(({ router, object, copy }) => router.share(object, backends, copy) ?? 0));
}

/** The route as it would be with this split. */
export function withPlannedSplit({ router, object }: Route, backends: Backends, split: Split): Route {
  const { route } = router.set({ route: object, memo: {} }, backends, split);
  return { router, object: route, copy: router.copy?.of(route, backends, split) };
}

export function plannedShare({ routes }: Routes, backends: Backends, split: Split): number {
  const planned = routes.map((route) => withPlannedSplit(route, backends, split));
  return routedShare({ routes: planned }, { ...backends, replaces: undefined });
}

/** Why one of the routes can no longer carry the Release. */
export function routeLoss(release: Release, { routes, subsetRule }: Observed): string | undefined {
  const { spec, metadata } = release;
  const { backends } = claimOf(release);
  if (!backends) return undefined;
  const gone = routeRefs(spec, metadata.namespace).find((ref) => !routeAt(routes, ref));
  if (gone) return `The route was deleted: ${gone.router} ${gone.namespace}/${gone.name}.`;
  const defined = subsetRule?.router.subsetsOf?.(subsetRule.object, backends) ?? [];
  const lost = backends.subsets?.find((name) => !defined.some((each) => each.name === name));
  if (lost) return `The subset ${lost} of ${metadata.namespace}/${subsetRuleName(spec)} was deleted.`;
  const stray = routes.find(
    (route) => ![backends.stable, spec.target.name].some((name) => pointsAt([route], backends, name)),
  );
  return stray && `${nameOf(stray.object)} no longer points at Service ${metadata.namespace}/${backends.stable}.`;
}

/** Why a route, as it is written, has not taken effect. Only the first route can be watched. */
export function routeWait({ routes }: Routes): WaitReason | undefined {
  const route = routes.find(({ pending }) => pending !== undefined);
  if (!route) return undefined;
  const watchable = route === routes[0] && !route.router.isVerifiedOutside?.(route.object);
  return { why: `Waiting for the route to take effect. ${route.pending}`, on: watchable ? "route" : undefined };
}

/** Why a load balancer could not yet serve the traffic that is about to move. A target with no pods has no healthy one. */
export function healthWait(
  { routes }: Routes,
  stable: { readonly desired: number } | undefined,
): WaitReason | undefined {
  const why = routes.find(({ pending }) => pending !== undefined)?.pending;
  return why === undefined || stable?.desired === 0 ? undefined : { why: `Waiting for the load balancer. ${why}` };
}
