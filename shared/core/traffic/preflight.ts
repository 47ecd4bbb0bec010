import type { AttemptEntry } from "../../contract/history.ts";
import { badField } from "../../contract/problems.ts";
import type { Claim, Templates } from "../../contract/release-status.ts";
import { type KubeObject, nameOf, type Service } from "../kubernetes/objects.ts";
import { serviceNamed } from "../model/observed.ts";
import type { Preflight, Proposal } from "../model/preflight.ts";
import { type Backends, NO_SPLIT } from "../model/router.ts";
import { routeRef } from "../model/settings.ts";
import { exposureAt, splitOf, stepsOf } from "../model/steps.ts";
import { strayCanaryProblem } from "../ownership/route-mark.ts";

/** What a Release would take hold of, once it has been checked against the cluster. */
export interface ValidClaim {
  readonly claim: Claim;
  readonly templates: Templates;
  readonly warnings: readonly string[];
  readonly found: AttemptEntry["found"];
  /** The new version is what runs already, so there is nothing for the steps to test. */
  readonly identical: boolean;
  /** Not even the target needs a write. */
  readonly nothingToDo: boolean;
}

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

const MAX_FOUND_CHARACTERS = 4096;

/** An object for the history: who it was, and its spec unless that is large. */
export function asFound({ kind, metadata }: KubeObject, details: object): Record<string, unknown> {
  const { namespace, name, uid, resourceVersion } = metadata;
  const small = JSON.stringify(details).length <= MAX_FOUND_CHARACTERS;
  return { kind, namespace, name, uid, resourceVersion, ...(small && details) };
}

export function foundTraffic(
  service: Service | undefined,
  { route }: Preflight,
): Omit<AttemptEntry["found"], "workload"> {
  return {
    service: service && asFound(service, { spec: service.spec }),
    route: route && asFound(route.object, { spec: (route.object as { spec?: unknown }).spec }),
  };
}
