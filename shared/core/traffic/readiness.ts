import { diagnose } from "../kubernetes/diagnosis.ts";
import { isDeleting, isService, nameOf } from "../kubernetes/objects.ts";
import type { WaitReason } from "../model/decision.ts";
import {
  hasEndpoints,
  type Observed,
  readyEndpoints,
  replicaSetsOf,
  servedPorts,
  serviceNamed,
} from "../model/observed.ts";
import { claimOf, type Release, targetKind } from "../model/release.ts";
import { podsNeeded } from "../model/settings.ts";

/** Whether the canary has been scaled to nothing, and its status still counts pods that are on their way out. */
export function isEmptying({ canary }: Observed): boolean {
  return canary?.spec.replicas === 0 && (canary.status?.readyReplicas ?? 0) > 0;
}

/** Whether a request sent to the canary now would find a ready pod. */
export function canaryServes(release: Release, observed: Observed): boolean {
  const { backends } = claimOf(release);
  const { canary } = observed;
  const hasPods =
    canary !== undefined && !isDeleting(canary) && !isEmptying(observed) && (canary.status?.readyReplicas ?? 0) > 0;
  const reached = !backends || (hasEndpoints(observed, backends.canary) && !lostPort(release, observed));
  return (hasPods || targetKind(release.spec) === "Service") && reached;
}

/** Names a port on which a Service target's primary reaches ready pods and its canary does not. */
export function lostPort(release: Release, observed: Observed): string | undefined {
  const { backends } = claimOf(release);
  const canary = serviceNamed(observed, backends?.canary);
  if (targetKind(release.spec) !== "Service" || !canary || canary.spec.type === "ExternalName") return undefined;
  const served = servedPorts(observed, backends?.canary);
  const lost = servedPorts(observed, backends?.stable).find((port) => !served.includes(port));
  return lost === undefined
    ? undefined
    : `${nameOf(canary)} reaches no ready pod on port ${lost}; check its targetPort.`;
}

/** Why the canary is not ready for its part, or undefined if it is. */
export function canaryWait(release: Release, observed: Observed, inUse: boolean): WaitReason | undefined {
  const { backends } = claimOf(release);
  if (isEmptying(observed)) return { why: "Waiting for the canary's earlier pods to stop.", on: "canary" };
  const desired = observed.canary?.spec.replicas ?? 0;
  const needed = podsNeeded(release.spec, desired);
  const ready = observed.canary?.status?.availableReplicas ?? 0;
  if (ready < needed) {
    const cause = diagnose(replicaSetsOf(observed, observed.canary), observed.canaryPods ?? []);
    return { why: `The canary has ${ready} of ${desired} pods ready${cause ? `: ${cause}` : "."}`, on: "canary" };
  }
  const wanted = observed.target && isService(observed.target) ? inUse : desired > 0;
  if (!backends || !wanted) return undefined;
  const lagging = !hasEndpoints(observed, backends.canary) || readyEndpoints(observed, backends.canary).size < needed;
  const why = lagging
    ? `Service ${backends.namespace}/${backends.canary} has too few ready endpoints.`
    : lostPort(release, observed);
  return why === undefined ? undefined : { why, on: "endpoints" };
}

/** Why the Services do not yet send traffic as they are pinned, or undefined once they do. */
export function pinWait(release: Release, observed: Observed, pin: "stable" | "canary"): WaitReason | undefined {
  const canaryPods = new Set(observed.canaryPods?.map(({ metadata }) => metadata.name));
  for (const name of claimOf(release).services) {
    const service = serviceNamed(observed, name);
    const stray = [...readyEndpoints(observed, name)].some((pod) => canaryPods.has(pod) !== (pin === "canary"));
    if (service && (stray || (pin === "canary" && !hasEndpoints(observed, name)))) {
      return { why: `Waiting for the endpoints of ${nameOf(service)} to follow its selector.`, on: "endpoints" };
    }
  }
  return undefined;
}

/** Why the route, as it is written, has not taken effect. */
export function routeWait({ route, routePending }: Observed): WaitReason | undefined {
  if (!route || !routePending) return undefined;
  return {
    why: `Waiting for the route to take effect. ${routePending}`,
    on: route.router.verifiedOutside ? undefined : "route",
  };
}
