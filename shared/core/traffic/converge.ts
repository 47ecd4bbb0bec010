import { HASH_LABEL, isDeleting, isService, type Service } from "../kubernetes/objects.ts";
import { pinned } from "../kubernetes/selectors.ts";
import { digest } from "../kubernetes/values.ts";
import { endpointsLag, hasEndpoints, type Observed, serviceNamed } from "../model/observed.ts";
import { claimOf, type Release, templatesOf } from "../model/release.ts";
import type { Backends, Split } from "../model/router.ts";
import { canaryService } from "../ownership/copies.ts";
import { type Edit, edit, markedEdit, markOf } from "../ownership/edits.ts";
import { marked, markOn, markValue } from "../ownership/marks.ts";
import { markedRoute } from "../ownership/route-mark.ts";

export type Pin = "stable" | "canary" | "open";

/** Where pods and traffic should be. "keep" changes nothing but the mark. */
export interface DesiredState {
  readonly split: Split | "restored" | "keep";
  readonly pin: Pin | "keep";
  readonly preview: Pin | "keep";
  readonly replicas: number | "keep";
  /** Whether the canary Service is made if it is missing, and kept in step with its original. */
  readonly canaryService: "follow" | "keep";
}

export const UNCHANGED: DesiredState = {
  split: "keep",
  pin: "keep",
  preview: "keep",
  replicas: "keep",
  canaryService: "keep",
};

/**
 * The writes that bring the world to the layout, in an order that loses no request: the route lets go of pods
 * before they are scaled away, and Services are pinned before new pods could join them.
 */
export function converge(release: Release, observed: Observed, desired: DesiredState): Edit[] {
  const { services, previewService } = claimOf(release);
  return [
    ...(desired.canaryService === "follow" ? followOriginal(release, observed) : []),
    ...routeEdits(release, observed, desired.split),
    ...services.flatMap((name) => pinEdits(release, serviceNamed(observed, name), desired.pin)),
    ...pinEdits(release, serviceNamed(observed, previewService), desired.preview),
    ...(desired.canaryService === "keep" ? fenceCanaryService(release, observed) : []),
    ...canaryEdits(release, observed, desired.replicas),
  ];
}

export function pinOn(release: Release, service: Service | undefined): Pin {
  const hash = service?.spec.selector?.[HASH_LABEL];
  if (hash === undefined) return "open";
  return hash === claimOf(release).stableHash ? "stable" : "canary";
}

function pinEdits(release: Release, service: Service | undefined, wanted: DesiredState["pin"]): Edit[] {
  if (!service) return [];
  const { stableHash, canaryHash } = claimOf(release);
  const pin = wanted === "keep" ? pinOn(release, service) : wanted;
  const hash = { stable: stableHash, canary: canaryHash, open: undefined }[pin];
  return markedEdit(service, pinned(service, hash), markOf(release, pin));
}

function routeEdits(release: Release, observed: Observed, split: DesiredState["split"]): Edit[] {
  const { route } = observed;
  const backends = backendsNow(release, observed);
  if (!route || !backends) return [];
  if (split === "keep") return edit(route.object, marked(route.object, markOf(release, "route", "kept")));
  const mark = markOf(release, "route", digest([split, backends]));
  return edit(route.object, markedRoute(route, mark, backends, split === "restored" ? undefined : split));
}

/** A Service target's route moves to the primary for good, but not while that would leave it with no endpoints. */
function backendsNow(release: Release, observed: Observed): Backends | undefined {
  const claimed = claimOf(release).backends;
  // Whoever may write the status could otherwise name another namespace's Services.
  const backends = claimed && { ...claimed, namespace: release.metadata.namespace };
  const { target, route } = observed;
  if (!backends || !target || !isService(target)) return backends;
  const replaces = target.metadata.name;
  const primary = serviceNamed(observed, backends.stable);
  // The endpoints of a primary that was left over are at first still those of the version that it used to select.
  const direct = route?.router.share(route.object, { ...backends, stable: replaces }) !== undefined;
  const stale =
    direct && release.status.step === undefined && endpointsLag(observed, backends.stable, release.metadata.uid);
  const usable = primary && !stale && (hasEndpoints(observed, backends.stable) || !hasEndpoints(observed, replaces));
  return usable ? { ...backends, replaces } : backends;
}

function followOriginal(release: Release, observed: Observed): Edit[] {
  const { backends, canaryHash } = claimOf(release);
  const { target } = observed;
  const original = target && isService(target) ? target : serviceNamed(observed, backends?.stable);
  if (!backends || !original) return [];
  const spec = original === target ? templatesOf(release).next : pinned(original, canaryHash).spec;
  const existing = serviceNamed(observed, backends.canary);
  return edit(existing, marked(canaryService(release, original, spec, existing), markOf(release, "copy")));
}

function fenceCanaryService(release: Release, observed: Observed): Edit[] {
  const service = serviceNamed(observed, claimOf(release).backends?.canary);
  if (!service || markOn(service, release.metadata.uid) === undefined) return [];
  return markedEdit(service, service, markOf(release, "copy"));
}

function canaryEdits(release: Release, { canary }: Observed, wanted: DesiredState["replicas"]): Edit[] {
  if (!canary) return [];
  const replicas = wanted === "keep" || isDeleting(canary) ? (canary.spec.replicas ?? 0) : wanted;
  const mark = markOf(release, "copy", String(replicas));
  if (replicas === canary.spec.replicas && markOn(canary, mark.owner) === markValue(mark)) return [];
  return edit(canary, marked({ ...canary, spec: { ...canary.spec, replicas } }, mark));
}
