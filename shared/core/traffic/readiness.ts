import { diagnose } from "../kubernetes/diagnosis.ts";
import { isDeleting, isService, nameOf } from "../kubernetes/objects.ts";
import type { Lag } from "../model/decision.ts";
import {
  hasEndpoints,
  readyEndpoints,
  replicaSetsOf,
  servedPorts,
  serviceNamed,
  type World,
} from "../model/observed.ts";
import { claimOf, type Release, targetKind } from "../model/release.ts";
import { podsNeeded } from "../model/settings.ts";

/** Whether the canary has been scaled to nothing, and its status still counts pods that are on their way out. */
export function isEmptying({ canary }: World): boolean {
  return canary?.spec.replicas === 0 && (canary.status?.readyReplicas ?? 0) > 0;
}

/** Whether a request sent to the canary now would find a ready pod. */
export function canaryServes(release: Release, world: World): boolean {
  const { backends } = claimOf(release);
  const { canary } = world;
  const hasPods =
    canary !== undefined && !isDeleting(canary) && !isEmptying(world) && (canary.status?.readyReplicas ?? 0) > 0;
  const reached = !backends || (hasEndpoints(world, backends.canary) && !lostPort(release, world));
  return (hasPods || targetKind(release.spec) === "Service") && reached;
}

/** Names a port on which a Service target's primary reaches ready pods and its canary does not. */
export function lostPort(release: Release, world: World): string | undefined {
  const { backends } = claimOf(release);
  const canary = serviceNamed(world, backends?.canary);
  if (targetKind(release.spec) !== "Service" || !canary || canary.spec.type === "ExternalName") return undefined;
  const served = servedPorts(world, backends?.canary);
  const lost = servedPorts(world, backends?.stable).find((port) => !served.includes(port));
  return lost === undefined
    ? undefined
    : `${nameOf(canary)} reaches no ready pod on port ${lost}; check its targetPort.`;
}

/** Why the canary is not ready for its part, or undefined if it is. */
export function canaryShortfall(release: Release, world: World, inUse: boolean): Lag | undefined {
  const { backends } = claimOf(release);
  if (isEmptying(world)) return { why: "Waiting for the canary's earlier pods to stop.", on: "canary" };
  const desired = world.canary?.spec.replicas ?? 0;
  const needed = podsNeeded(release.spec, desired);
  const ready = world.canary?.status?.availableReplicas ?? 0;
  if (ready < needed) {
    const cause = diagnose(replicaSetsOf(world, world.canary), world.canaryPods ?? []);
    return { why: `The canary has ${ready} of ${desired} pods ready${cause ? `: ${cause}` : "."}`, on: "canary" };
  }
  const wanted = world.target && isService(world.target) ? inUse : desired > 0;
  if (!backends || !wanted) return undefined;
  const lagging = !hasEndpoints(world, backends.canary) || readyEndpoints(world, backends.canary).size < needed;
  const why = lagging
    ? `Service ${backends.namespace}/${backends.canary} has too few ready endpoints.`
    : lostPort(release, world);
  return why === undefined ? undefined : { why, on: "endpoints" };
}

/** Why the Services do not yet send traffic as they are pinned, or undefined once they do. */
export function pinLag(release: Release, world: World, pin: "stable" | "canary"): Lag | undefined {
  const canaryPods = new Set(world.canaryPods?.map(({ metadata }) => metadata.name));
  for (const name of claimOf(release).services) {
    const service = serviceNamed(world, name);
    const stray = [...readyEndpoints(world, name)].some((pod) => canaryPods.has(pod) !== (pin === "canary"));
    if (service && (stray || (pin === "canary" && !hasEndpoints(world, name)))) {
      return { why: `Waiting for the endpoints of ${nameOf(service)} to follow its selector.`, on: "endpoints" };
    }
  }
  return undefined;
}

/** Why the route, as it is written, has not taken effect. */
export function routeLag({ route, routePending }: World): Lag | undefined {
  if (!route || !routePending) return undefined;
  return {
    why: `Waiting for the route to take effect. ${routePending}`,
    on: route.router.verifiedOutside ? undefined : "route",
  };
}
