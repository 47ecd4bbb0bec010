import { badField, type FieldPath } from "../../contract/problems.ts";
import { serviceNamed } from "../kubernetes/endpoints.ts";
import { type KubeObject, nameOf } from "../kubernetes/objects.ts";
import { digest } from "../kubernetes/values.ts";
import type { Preflight, Proposal } from "../model/preflight.ts";
import { type Backends, NO_SPLIT, type Route, reaches, routeAt } from "../model/router.ts";
import { routeRefs } from "../model/settings.ts";
import { isBatonsOwn } from "../ownership/marks.ts";
import { strayCanaryProblem } from "../ownership/route-mark.ts";
import { withPlannedSplit } from "./routes.ts";
import { plannedSplits } from "./splits.ts";

type Found = Pick<Preflight, "routes" | "services">;

/** Refuses a route that is missing or cannot carry one of the steps. Gives the routes' warnings. */
export function checkRoutes({ spec, metadata }: Proposal, found: Found, backends: Backends): string[] {
  const warnings = routeRefs(spec, metadata.namespace).flatMap((ref) => {
    const route = routeAt(found.routes, ref);
    if (!route) throw badField([...ref.path, "name"], `there is no such route as ${ref.namespace}/${ref.name}`);
    const { object, router } = route;
    const neighbours = [...found.services, ...(route.neighbours ?? [])];
    const refuse = (path: FieldPath, problem: string | undefined): void => {
      if (problem) throw badField(path, problem);
    };
    refuse(ref.path, router.check(object, backends, NO_SPLIT, neighbours) ?? strayCanaryProblem(route, backends));
    for (const [index, split] of plannedSplits(spec).entries()) {
      refuse(
        ["spec", "strategy", "canary", "steps", index],
        router.check(object, backends, { ...split, sticky: undefined }, neighbours),
      );
      refuse(["spec", "stickiness"], split.sticky && router.check(object, backends, split, neighbours));
    }
    const taken = serviceNamed(found, backends.canary) ?? takenCopy(route, backends);
    refuse(ref.path, taken && `${nameOf(taken)} exists and is not Baton's, and the canary needs that name; rename it`);
    return router.warning?.(object, neighbours) ?? [];
  });
  return [...new Set(warnings)];
}

function takenCopy({ object, router, neighbours = [] }: Route, backends: Backends): KubeObject | undefined {
  const name = router.copy?.name(object.metadata.name, backends);
  return neighbours.find((each) => each.kind === object.kind && each.metadata.name === name && !isBatonsOwn(each));
}

export interface TrialWrite {
  readonly verb: "create" | "update";
  readonly object: KubeObject;
  readonly step: number;
}

/** One write for each shape that a route will take, for a dry run. Weights between 0 and 100 are all one shape. */
export function routeShapes({ spec }: Proposal, { routes }: Found, backends: Backends): TrialWrite[] {
  const splits = plannedSplits(spec);
  const shapes = splits.map((split) => digest({ ...split, weight: split.weight % 100 === 0 ? split.weight : 50 }));
  const firsts = [...splits.entries()].filter(([step]) => shapes.indexOf(shapes[step] ?? "") === step);
  return firsts.flatMap(([step, split]) =>
    routes.flatMap((route): TrialWrite[] => {
      const { object, copy } = withPlannedSplit(route, backends, split);
      return [{ verb: "update", object, step }, ...(copy ? [{ verb: "create", object: copy, step } as const] : [])];
    }),
  );
}

/** Names the routes to the Service that the Release does not split. */
export function leftOutWarnings({ spec, metadata }: Proposal, all: readonly Route[], backends: Backends): string[] {
  const named = routeRefs(spec, metadata.namespace).map((ref) => routeAt(all, ref));
  const services = [backends.stable, backends.replaces ?? []].flat();
  return all
    .filter((route) => !named.includes(route) && services.some((stable) => reaches(route, { ...backends, stable })))
    .map(
      ({ object }) =>
        `${nameOf(object)} also leads to Service ${services.at(-1)}, and is not split. Add it to spec.routers.`,
    );
}
