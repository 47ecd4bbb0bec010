import { HASH_LABEL, isDeleting, isService, type Service } from "../kubernetes/objects.ts";
import { pinned } from "../kubernetes/selectors.ts";
import { digest } from "../kubernetes/values.ts";
import { endpointsLag, hasEndpoints, serviceNamed, type World } from "../model/observed.ts";
import { claimOf, type Release, templatesOf } from "../model/release.ts";
import type { Backends, Split } from "../model/router.ts";
import { canaryService } from "../ownership/copies.ts";
import { type Edit, edit, heldEdit, markOf } from "../ownership/edits.ts";
import { marked, markOn, markValue } from "../ownership/marks.ts";
import { markedRoute } from "../ownership/route-mark.ts";

export type Pin = "stable" | "canary" | "open";

/** Where pods and traffic should be. "keep" changes nothing but the mark. */
export interface Layout {
  readonly split: Split | "restored" | "keep";
  readonly pin: Pin | "keep";
  readonly preview: Pin | "keep";
  readonly replicas: number | "keep";
  /** Whether the canary Service is made if it is missing, and kept in step with its original. */
  readonly canaryService: "follow" | "keep";
}

export const UNCHANGED: Layout = {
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
export function converge(release: Release, world: World, layout: Layout): Edit[] {
  const { services, previewService } = claimOf(release);
  return [
    ...(layout.canaryService === "follow" ? followOriginal(release, world) : []),
    ...routeEdits(release, world, layout.split),
    ...services.flatMap((name) => pinEdits(release, serviceNamed(world, name), layout.pin)),
    ...pinEdits(release, serviceNamed(world, previewService), layout.preview),
    ...(layout.canaryService === "keep" ? fenceCanaryService(release, world) : []),
    ...canaryEdits(release, world, layout.replicas),
  ];
}

export function pinOn(release: Release, service: Service | undefined): Pin {
  const hash = service?.spec.selector?.[HASH_LABEL];
  if (hash === undefined) return "open";
  return hash === claimOf(release).stableHash ? "stable" : "canary";
}

function pinEdits(release: Release, service: Service | undefined, wanted: Layout["pin"]): Edit[] {
  if (!service) return [];
  const { stableHash, canaryHash } = claimOf(release);
  const pin = wanted === "keep" ? pinOn(release, service) : wanted;
  const hash = { stable: stableHash, canary: canaryHash, open: undefined }[pin];
  return heldEdit(service, pinned(service, hash), markOf(release, pin));
}

function routeEdits(release: Release, world: World, split: Layout["split"]): Edit[] {
  const { route } = world;
  const backends = backendsNow(release, world);
  if (!route || !backends) return [];
  if (split === "keep") return edit(route.object, marked(route.object, markOf(release, "route", "kept")));
  const mark = markOf(release, "route", digest([split, backends]));
  return edit(route.object, markedRoute(route, mark, backends, split === "restored" ? undefined : split));
}

/** A Service target's route moves to the primary for good, but not while that would leave it with no endpoints. */
function backendsNow(release: Release, world: World): Backends | undefined {
  const claimed = claimOf(release).backends;
  // Whoever may write the status could otherwise name another namespace's Services.
  const backends = claimed && { ...claimed, namespace: release.metadata.namespace };
  const { target, route } = world;
  if (!backends || !target || !isService(target)) return backends;
  const replaces = target.metadata.name;
  const primary = serviceNamed(world, backends.stable);
  // The endpoints of a primary that was left over are at first still those of the version that it used to select.
  const direct = route?.router.share(route.object, { ...backends, stable: replaces }) !== undefined;
  const stale =
    direct && release.status.step === undefined && endpointsLag(world, backends.stable, release.metadata.uid);
  const usable = primary && !stale && (hasEndpoints(world, backends.stable) || !hasEndpoints(world, replaces));
  return usable ? { ...backends, replaces } : backends;
}

function followOriginal(release: Release, world: World): Edit[] {
  const { backends, canaryHash } = claimOf(release);
  const { target } = world;
  const original = target && isService(target) ? target : serviceNamed(world, backends?.stable);
  if (!backends || !original) return [];
  const spec = original === target ? templatesOf(release).next : pinned(original, canaryHash).spec;
  const existing = serviceNamed(world, backends.canary);
  return edit(existing, marked(canaryService(release, original, spec, existing), markOf(release, "copy")));
}

function fenceCanaryService(release: Release, world: World): Edit[] {
  const service = serviceNamed(world, claimOf(release).backends?.canary);
  if (!service || markOn(service, release.metadata.uid) === undefined) return [];
  return heldEdit(service, service, markOf(release, "copy"));
}

function canaryEdits(release: Release, { canary }: World, wanted: Layout["replicas"]): Edit[] {
  if (!canary) return [];
  const replicas = wanted === "keep" || isDeleting(canary) ? (canary.spec.replicas ?? 0) : wanted;
  const mark = markOf(release, "copy", String(replicas));
  if (replicas === canary.spec.replicas && markOn(canary, mark.owner) === markValue(mark)) return [];
  return edit(canary, marked({ ...canary, spec: { ...canary.spec, replicas } }, mark));
}
