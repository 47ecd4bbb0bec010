import { millis } from "../../../shared/contract/duration.ts";
import { OWNER_LABEL } from "../../../shared/core/kubernetes/names.ts";
import { HASH_LABEL } from "../../../shared/core/kubernetes/objects.ts";
import { isBatonsOwn } from "../../../shared/core/ownership/marks.ts";
import { type Deployment, isReady, type Service } from "../../model/kinds.ts";
import type { KubeObject, Pod } from "../../sandbox/objects.ts";
import { ENGINE_SKEW } from "../engine/platform.ts";
import type { Change } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { NAME, versionOf } from "../scenarios/manifests.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { canaryGrowth, released } from "./rollouts.ts";
import { CANARY_SERVICE, canaryWeight, feedsCanary, NOWHERE, readyPods, routingOf, shareMoved } from "./traffic.ts";

export function readyPodsOnly(sim: Simulation): Checker {
  /** When a route or a pin last stopped steering requests to each canary. */
  const leftAt = new Map<string, number>();

  function noteWithdrawal({ app, object, before }: Change): void {
    const routed = app.holdsSplit(object) && feedsCanary(before);
    const hash = object.kind === "Service" && object.metadata.name === NAME ? pinOf(before) : undefined;
    if (!routed && !hash) return;
    for (const canary of canariesOf(app)) {
      if (routed ? isRoutedTo(app, canary) : hashOf(app, canary) === hash) leftAt.set(keyOf(app, canary), sim.time.now);
    }
  }

  function removedEarly(change: Change): string | undefined {
    const { app, object: canary } = change;
    if (!removesCanary(change) || mayGoAtOnce(change)) return undefined;
    const routed = feedsCanary(app.route) && isRoutedTo(app, canary);
    const hash = hashOf(app, canary);
    if (routed || (hash && pinOf(app.get("Service", NAME)) === hash)) return "the canary was removed under traffic";
    const drain = millis(sim.ledger.find(app, canary.metadata.labels?.[OWNER_LABEL])?.release.spec.drain ?? "30s");
    const waited = sim.time.now - (leftAt.get(keyOf(app, canary)) ?? 0);
    return waited < drain - 2 * ENGINE_SKEW
      ? `the canary was removed ${waited} ms into a drain of ${drain}`
      : undefined;
  }

  return {
    guarantee: "2 traffic only to ready pods",
    afterWrite(change) {
      noteWithdrawal(change);
      if (!change.by || change.object.kind === "Release") return undefined;
      return sentNowhere(change) ?? rolledUnderPin(change) ?? removedEarly(change);
    },
  };
}

function sentNowhere(change: Change): string | undefined {
  const { app, by } = change;
  const rise = shareMoved(change, NOWHERE, "up");
  if (!rise || !by) return undefined;
  // Exception: the pods were lost after this hop began, or too shortly before for the cluster to have said so.
  if (app.meddledSince(by.startedAt, "pods", "scale", "canary", "deletion", "namespace", "template")) return undefined;
  // Exception: so were the subsets. No write to a VirtualService can be made conditional on its DestinationRule.
  if (app.shape.subsets && app.meddledSince(by.startedAt, "traffic")) return undefined;
  // Exception: traffic goes back to stable even if stable has no ready pod.
  if (returnsToStable(change)) return undefined;
  return `the share of requests that find no ready pod rose ${rise}`;
}

function returnsToStable({ app, entry, object, before, after }: Change): boolean {
  if (object.kind === "DestinationRule")
    return after?.spec.subsets[0].labels[HASH_LABEL] === entry?.release.status?.claim?.stableHash;
  if (object.kind !== "Service") {
    return canaryWeight(after) < canaryWeight(before) && routingOf(after).side <= routingOf(before).side;
  }
  const stable = versionOf(entry?.release.status?.templates?.stable);
  if (app.shape.kind === "Service") return object.metadata.name !== CANARY_SERVICE && versionOf(after) === stable;
  const pinned = app.replicaSetsOf(app.target).find(({ metadata }) => metadata.labels?.[HASH_LABEL] === pinOf(after));
  return pinned !== undefined && versionOf(pinned) === stable;
}

/** Rolling the target away from the pods that its Service is pinned to is a total outage. */
function rolledUnderPin(change: Change): string | undefined {
  const { app, by } = change;
  const version = released(change);
  const hash = version && app.pin;
  const pinned = app.replicaSetsOf(app.target).find(({ metadata }) => hash && metadata.labels?.[HASH_LABEL] === hash);
  if (!pinned?.spec.replicas || !by || versionOf(pinned) === version) return undefined;
  if (app.canaries.some((canary) => hashOf(app, canary) === hash)) return undefined;
  return `the target was let roll to ${version} while its Service is pinned to ${versionOf(pinned)}`;
}

function removesCanary(change: Change): boolean {
  const { app, object, verb, after } = change;
  if (!isBatonsOwn(object)) return false;
  if (object.kind === "Service") return verb === "delete" && app.shape.kind === "Service";
  return verb === "delete" || (canaryGrowth(change) < 0 && (after as Deployment | undefined)?.spec.replicas === 0);
}

function mayGoAtOnce({ app, object, by }: Change): boolean {
  const pods = object.kind === "Service" ? readyPods(app, object as Service) : podsOf(app, object).filter(isReady);
  return (
    // Exception: a canary with no ready pod has no request to finish.
    pods.length === 0 ||
    // Exception: a terminating namespace skips all waits.
    app.meddledSince(0, "namespace") ||
    // Exception: a target that its owner scales to zero takes the canary with it.
    app.get("Deployment", NAME)?.spec.replicas === 0 ||
    app.meddledSince(by?.startedAt ?? 0, "scale")
  );
}

function canariesOf(app: App): KubeObject[] {
  const service = app.get("Service", CANARY_SERVICE);
  return app.shape.kind === "Deployment" ? app.canaries : service ? [service] : [];
}

function isRoutedTo(app: App, canary: KubeObject): boolean {
  return canary.kind === "Service" || pinOf(app.get("Service", CANARY_SERVICE)) === hashOf(app, canary);
}

function podsOf(app: App, canary: KubeObject): Pod[] {
  const owners = app.replicaSetsOf(canary).map(({ metadata }) => metadata.uid);
  return app.list("Pod").filter(({ metadata }) => owners.includes(metadata.ownerReferences?.[0]?.uid ?? ""));
}

function hashOf(app: App, canary: KubeObject): string | undefined {
  return app.replicaSetsOf(canary)[0]?.metadata.labels?.[HASH_LABEL];
}

function pinOf(service: KubeObject | undefined): string | undefined {
  return (service as Service | undefined)?.spec.selector?.[HASH_LABEL];
}

function keyOf(app: App, { metadata }: KubeObject): string {
  return `${app.site.name}/${metadata.uid}`;
}
