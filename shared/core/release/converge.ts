import { serviceNamed } from "../kubernetes/endpoints.ts";
import { HASH_LABEL } from "../kubernetes/objects.ts";
import type { DesiredState } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release, servicePairOf } from "../model/release.ts";
import { feedsCanary } from "../model/router.ts";
import type { Edit } from "../ownership/edits.ts";
import { driverOf } from "../targets/index.ts";
import { budgetEdits } from "../traffic/budgets.ts";
import { fenceCanaryService, followOriginal } from "../traffic/canary-service.ts";
import { pinEdits } from "../traffic/pins.ts";
import { routeEdits } from "../traffic/routes.ts";
import { subsetEdits } from "../traffic/subsets.ts";
import { followingPods, hasNoStablePod } from "./in-place.ts";

/**
 * The writes that bring pods and traffic to the desired state, in an order that loses no request: the route lets go
 * of pods before they are scaled away, and Services are pinned before new pods could join them.
 */
export function converge(release: Release, observed: Observed, wanted: DesiredState): Edit[] {
  const desired = followingPods(release, observed, wanted);
  const { services, previewService } = claimOf(release);
  const backends = servicePairOf(claimOf(release));
  const driver = driverOf(release);
  // Whoever may write the status could otherwise name another namespace's Services.
  const routing = backends && driver.routing(release, observed, { ...backends, namespace: release.metadata.namespace });
  const copy = desired.canaryService === "follow" ? routing?.copy : undefined;
  const routes = routing ? routeEdits(release, observed, routing.backends, desired.split) : [];
  const subsets = routing
    ? subsetEdits(release, observed, routing.backends, routing.copy?.spec.selector?.[HASH_LABEL], desired)
    : [];
  const namesCanary = typeof desired.split === "object" && feedsCanary(desired.split);
  const pins = services.flatMap((name) => pinEdits(release, serviceNamed(observed, name), desired.pin));
  const traffic = copy || namesCanary ? [...subsets, ...routes] : [...routes, ...subsets];
  return [
    // What a route is about to name comes before it.
    ...(copy ? followOriginal(release, observed, copy.original, copy.spec) : []),
    ...(desired.pin === "open" && hasNoStablePod(release, observed) ? [...pins, ...traffic] : [...traffic, ...pins]),
    ...pinEdits(release, serviceNamed(observed, previewService), desired.preview),
    ...budgetEdits(release, observed, desired),
    ...(desired.canaryService === "keep" ? fenceCanaryService(release, observed) : []),
    ...(driver.pods?.scaleCanary(release, observed, desired.replicas) ?? []),
  ];
}
