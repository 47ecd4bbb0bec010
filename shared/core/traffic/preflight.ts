import { badField } from "../../contract/problems.ts";
import { serviceNamed } from "../kubernetes/endpoints.ts";
import { nameOf } from "../kubernetes/objects.ts";
import type { Preflight, Proposal } from "../model/preflight.ts";
import { type Backends, NO_SPLIT } from "../model/router.ts";
import { routeRef } from "../model/settings.ts";
import { exposureAt, splitOf, stepsOf } from "../model/steps.ts";
import { strayCanaryProblem } from "../ownership/route-mark.ts";

/** Refuses a route that is missing or cannot carry one of the steps. */
export function checkRoute({ spec, metadata }: Proposal, preflight: Preflight, backends: Backends): void {
  const ref = routeRef(spec, metadata.namespace);
  if (!ref) return;
  const field = ["spec", "router", ref.router];
  if (!preflight.route) throw badField([...field, "name"], `there is no such route as ${ref.namespace}/${ref.name}`);
  const { object, router } = preflight.route;
  const unusable =
    router.check(object, backends, NO_SPLIT) ??
    router.checkServices?.(object, backends, preflight.services) ??
    strayCanaryProblem(preflight.route, backends);
  if (unusable) throw badField(field, unusable);
  const steps = stepsOf(spec);
  for (const index of steps.keys()) {
    const refusal = router.check(object, backends, splitOf(exposureAt(steps, index)));
    if (refusal) throw badField(["spec", "strategy", "canary", "steps", index], refusal);
  }
  const taken = serviceNamed(preflight, backends.canary);
  if (taken)
    throw badField(field, `${nameOf(taken)} exists and is not Baton's, and the canary needs that name; rename it`);
}
