import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import { HASH_LABEL } from "../../../shared/core/kubernetes/objects.ts";
import type { Deployment, ReplicaSet } from "../../model/kinds.ts";
import { type Change, type Entry, isOver } from "../ledger.ts";
import { NAME, versionOf } from "../scenarios/manifests.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { released } from "./rollouts.ts";
import { canaryWeight, feedsCanary } from "./traffic.ts";

const ownerOf = (object: KubeObject | undefined): string | undefined => object?.metadata.ownerReferences?.[0]?.name;

/** The pods that were tested become the target's, and the target is never short of pods or left frozen for it. */
export function handOverHolds(sim: Simulation): Checker {
  /** When the hop began that moved each ReplicaSet. */
  const moves = new Map<string, { readonly entry: Entry; readonly since: number }>();
  /** Each target with each version that its controller has reported on. */
  const sawNewTemplate = new Set<string>();

  function onMove({ app, entry, by, object }: Change): string | undefined {
    if (!entry || !by) return undefined;
    sim.count("hand-overs/made");
    moves.set(`${app.site.name}/${object.metadata.uid}`, { entry, since: by.startedAt });
    if (entry.release.status?.abortedAt) return "a ReplicaSet was handed over after the abort";
    const { spec, status } = object as ReplicaSet;
    const target = app.target as Deployment | undefined;
    const resized = app.meddledSince(by.startedAt, "scale", "deletion", "namespace");
    if (!target || resized || isOver(entry)) return undefined;
    const slices = app
      .list("EndpointSlice")
      .filter(({ metadata }) => metadata.labels?.["kubernetes.io/service-name"] === NAME);
    const reached = slices.some(({ endpoints }) =>
      endpoints?.some(({ targetRef }) => targetRef.name.startsWith(object.metadata.name)),
    );
    const routed = feedsCanary(app.route) && app.get("Service", NAME);
    if (routed && !reached && !app.meddledSince(by.startedAt, "traffic", "marks", "pods", "canary"))
      return "stable's pods may stop before its Service has the canary's";
    const edited = app.meddledSince(by.startedAt, "template");
    if (!edited && !sawNewTemplate.has(target.metadata.uid + versionOf(object)))
      return "the ReplicaSet moved before the controller had seen its template";
    const load = app.shape.autoscaler === "requests" ? (entry.release.status?.claim?.autoscaler?.replicas ?? 0) : 0;
    const { replicas } = target.spec;
    if (replicas >= load * (1 - canaryWeight(app.route)) && replicas * 1.5 < load)
      return `${replicas} pods were left with the load of ${load}`;
    if (spec.replicas > target.spec.replicas) return "the target was handed more pods than it has replicas";
    const lacking = spec.replicas - (status.availableReplicas ?? 0);
    return lacking > Math.ceil(target.spec.replicas / 4)
      ? `${lacking} unready pods took the place of stable's`
      : undefined;
  }

  function onShrink({ app, object, after }: Change): string | undefined {
    const move = moves.get(`${app.site.name}/${object.metadata.uid}`);
    if (move?.entry.release.status?.stage !== "promote" || isOver(move.entry)) return undefined;
    if (app.meddledSince(move.since, "scale", "template", "deletion", "namespace", "canary")) return undefined;
    return `the target stopped pods of ${versionOf(after)} that it had been handed`;
  }

  return {
    guarantee: "1 stable stays whole",
    afterWrite(change) {
      const { object, before, after } = change;
      if (change.actor === "deployment" && change.app.isTarget(object))
        sawNewTemplate.add(object.metadata.uid + versionOf(object));
      if (change.by && released(change)) return rolledBackUnderTraffic(change);
      if (object.kind !== "ReplicaSet" || !before || !after) return undefined;
      if (ownerOf(before) !== ownerOf(after)) return onMove(change);
      return (after as ReplicaSet).spec.replicas < (before as ReplicaSet).spec.replicas ? onShrink(change) : undefined;
    },
    atEnd(app) {
      const live = app.replicaSetsOf(app.target).filter(({ spec }) => spec.replicas > 0);
      const frozen = live.length > 1 && (app.target as Deployment | undefined)?.spec.paused;
      const moved = live.some(({ metadata }) => moves.has(`${app.site.name}/${metadata.uid}`));
      return frozen && moved && !app.meddledSince(0, "template", "marks")
        ? "the target is left paused on two versions"
        : undefined;
    },
  };
}

function rolledBackUnderTraffic({ app, by, entry, after }: Change): string | undefined {
  const { canaryReplicaSet = "", canaryHash } = entry?.release.status?.claim ?? {};
  const set = app.get("ReplicaSet", canaryReplicaSet);
  if (ownerOf(set) !== NAME || versionOf(after) === versionOf(set) || !by) return undefined;
  const pinned = app.list("Service").find(({ spec }) => spec.selector?.[HASH_LABEL] === canaryHash);
  return pinned && !app.meddledSince(0, "deletion")
    ? `the target rolls back while ${pinned.metadata.name} reaches only the pods that it stops`
    : undefined;
}
