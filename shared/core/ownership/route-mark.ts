import { type KubeObject, nameOf, withMetadata } from "../kubernetes/objects.ts";
import { same } from "../kubernetes/values.ts";
import { type Backends, isForeign, type Memo, type Route, type Split } from "../model/router.ts";
import { type Mark, marked, markLabel, markOwners } from "./marks.ts";

/** Kept on the route beside the mark: all that it takes to restore the route once its Release is gone. */
interface Note {
  readonly backends: Backends;
  readonly memo: Memo;
}

/** Undefined unless it is a note that Baton could have written, since clean-up takes out whatever it calls the canary. */
export function routeNote(route: KubeObject, owner: string): Note | undefined {
  try {
    const { backends, memo }: Note = JSON.parse(route.metadata.annotations?.[markLabel(owner)] ?? "");
    const { namespace, stable, canary } = backends;
    const named = [namespace, stable].every((name) => typeof name === "string") && canary.endsWith("-canary");
    return named && memo instanceof Object ? { backends: { namespace, stable, canary }, memo } : undefined;
  } catch {
    return undefined;
  }
}

/** Why a split would take a part of another namespace's route for Baton's own, and so remove it. */
export function strayCanaryProblem({ object, router }: Route, backends: Backends): string | undefined {
  const { namespace, stable, canary } = backends;
  const noted = markOwners(object).some((owner) => {
    const note = routeNote(object, owner);
    return note?.backends.namespace === namespace && note.backends.canary === canary;
  });
  if (noted || !isForeign(object, backends)) return undefined;
  const { route } = router.set({ route: object, memo: {} }, { namespace, stable, canary }, undefined);
  if (same(route, object)) return undefined;
  return `${nameOf(object)} already refers to Service ${namespace}/${canary}, and the canary needs that name; have the route's owner remove the reference`;
}

export function withSplit({ object, router }: Route, owner: string, backends: Backends, split?: Split): KubeObject {
  const { route, memo } = router.set({ route: object, memo: routeNote(object, owner)?.memo ?? {} }, backends, split);
  const { namespace, stable, canary } = backends;
  const entries = Object.entries(memo).sort(([a], [b]) => (a < b ? -1 : 1));
  const note: Note = { backends: { namespace, stable, canary }, memo: Object.fromEntries(entries) };
  const annotations = { ...route.metadata.annotations, [markLabel(owner)]: JSON.stringify(note) };
  return withMetadata(route, { annotations });
}

export function markedRoute(route: Route, mark: Mark, backends: Backends, split?: Split): KubeObject {
  return marked(withSplit(route, mark.owner, backends, split), mark);
}
