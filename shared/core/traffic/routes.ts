import { type KubeObject, nameOf } from "../kubernetes/objects.ts";
import { digest } from "../kubernetes/values.ts";
import type { WaitReason } from "../model/decision.ts";
import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release } from "../model/release.ts";
import { type Backends, pointsAt, type Split } from "../model/router.ts";
import { type Edit, edit, markOf } from "../ownership/edits.ts";
import { marked } from "../ownership/marks.ts";
import { markedRoute } from "../ownership/route-mark.ts";

export function routeEdits(
  release: Release,
  { route }: Observed,
  backends: Backends,
  split: DesiredState["split"],
): Edit[] {
  if (!route) return [];
  if (split === "keep") return edit(route.object, marked(route.object, markOf(release, "route", "kept")));
  const mark = markOf(release, "route", digest([split, backends]));
  return edit(route.object, markedRoute(route, mark, backends, split === "restored" ? undefined : split));
}

export function routeObjects({ route }: Pick<Observed, "route">): KubeObject[] {
  return route ? [route.object] : [];
}

/** The canary's percentage as the route is written. */
export function routedShare({ route }: Pick<Observed, "route">, backends: Backends | undefined): number {
  return (backends && route?.router.share(route.object, backends)) ?? 0;
}

/** The same, if the route were given this split. */
export function plannedShare({ route }: Pick<Observed, "route">, backends: Backends, split: Split): number {
  return route
    ? routedShare(
        { route: { ...route, object: route.router.set({ route: route.object, memo: {} }, backends, split).route } },
        { ...backends, replaces: undefined },
      )
    : 0;
}

/** Why the route can no longer carry the Release. */
export function routeLoss(release: Release, { route }: Observed): string | undefined {
  const { backends } = claimOf(release);
  if (!backends) return undefined;
  if (!route) return "The route was deleted.";
  if (pointsAt(route, backends, backends.stable) || pointsAt(route, backends, release.spec.target.name))
    return undefined;
  return `${nameOf(route.object)} no longer points at Service ${release.metadata.namespace}/${backends.stable}.`;
}

/** Why the route, as it is written, has not taken effect. */
export function routeWait({ route, routePending }: Observed): WaitReason | undefined {
  if (!route || !routePending) return undefined;
  return {
    why: `Waiting for the route to take effect. ${routePending}`,
    on: route.router.verifiedOutside ? undefined : "route",
  };
}
