import { type KubeObject, nameOf, withMetadata } from "../kubernetes/objects.ts";
import { same } from "../kubernetes/values.ts";
import { type Backends, isForeign, type Memo, type Route, type Split } from "../model/router.ts";
import { type Mark, marked, markLabel, markOwners } from "./marks.ts";

/** Kept on the route beside the mark: all that it takes to restore the route once its Release is gone. */
interface Note {
  readonly backends: Backends;
  readonly memo: Memo;
}

/** What stays the same for a whole Release. */
function lasting({ namespace, stable, canary, subsets }: Backends): Backends {
  return { namespace, stable, canary, ...(subsets && { subsets }) };
}

/** Undefined unless it is a note that Baton could have written, since clean-up takes out whatever it calls the canary. */
export function routeNote(route: KubeObject, owner: string): Note | undefined {
  try {
    const { backends, memo }: Note = JSON.parse(route.metadata.annotations?.[markLabel(owner)] ?? "");
    const { namespace, stable, canary, subsets = [] } = backends;
    const named =
      [namespace, stable, ...subsets].every((name) => typeof name === "string") && canary.endsWith("-canary");
    return named && memo instanceof Object ? { backends: lasting(backends), memo } : undefined;
  } catch {
    return undefined;
  }
}

/** Why a split would take a part of another namespace's route for Baton's own, and so remove it. */
export function strayCanaryProblem({ object, router }: Route, backends: Backends): string | undefined {
  const { namespace, canary } = backends;
  const noted = markOwners(object).some((owner) => {
    const note = routeNote(object, owner);
    return note?.backends.namespace === namespace && note.backends.canary === canary;
  });
  if (noted || !isForeign(object, backends)) return undefined;
  const { route } = router.set({ route: object, memo: {} }, lasting(backends), undefined);
  if (same(route, object)) return undefined;
  return `${nameOf(object)} already refers to Service ${namespace}/${canary}, and the canary needs that name; have the route's owner remove the reference`;
}

export function withSplit({ object, router }: Route, owner: string, backends: Backends, split?: Split): KubeObject {
  const { route, memo } = router.set({ route: object, memo: routeNote(object, owner)?.memo ?? {} }, backends, split);
  const entries = Object.entries(memo).sort(([a], [b]) => (a < b ? -1 : 1));
  const note: Note = { backends: lasting(backends), memo: Object.fromEntries(entries) };
  const annotations = { ...route.metadata.annotations, [markLabel(owner)]: JSON.stringify(note) };
  return withMetadata(route, { annotations });
}

export function markedRoute(route: Route, mark: Mark, backends: Backends, split?: Split): KubeObject {
  return marked(withSplit(route, mark.owner, backends, split), mark);
}
