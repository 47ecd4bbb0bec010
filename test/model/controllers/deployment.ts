import type { Condition } from "../../sandbox/objects.ts";
import { withMetadata } from "../api/revise.ts";
import type { Deployment, ReplicaSet } from "../kinds.ts";
import type { Client, Controller } from "./controller.ts";
import { currentAnnotations, newReplicaSet, REVISION, revisionOf, runsTemplate, sizeAnnotations } from "./revisions.ts";
import {
  availableOf,
  bounds,
  byAge,
  desiredOf,
  type Family,
  resize,
  roll,
  type Sizes,
  total,
  wasResized,
} from "./rollout.ts";

export const deploymentController: Controller<Deployment> = {
  name: "deployment",
  watches: ["Deployment", "ReplicaSet"],

  notice(client, object, { actor, before }) {
    if (object.kind === "ReplicaSet")
      for (const state of [before ?? object, object]) client.queueOwner(state, "Deployment");
    else if (actor !== "deployment") client.queue(object);
  },

  sync(client, deployment) {
    let family = familyOf(client, deployment);
    if (!deployment.metadata.deletionTimestamp) {
      advance(client, withRevision(client, family));
      family = familyOf(client, client.store.withUid(deployment.metadata.uid) as Deployment);
    }
    report(client, family);
  },
};

function familyOf(client: Client, deployment: Deployment): Family {
  const sets = client.store.dependentsOf(deployment).filter(({ kind }) => kind === "ReplicaSet") as ReplicaSet[];
  const [current] = sets.filter((set) => runsTemplate(set, deployment.spec.template)).sort(byAge);
  return { deployment, sets, current };
}

function withRevision(client: Client, family: Family): Family {
  const { current } = family;
  if (!current) return family;
  const annotated = withMetadata(current, { annotations: currentAnnotations(family) });
  if (annotated === current) return family;
  client.update(current, annotated);
  return familyOf(client, family.deployment);
}

function advance(client: Client, family: Family): void {
  const { deployment, sets, current } = family;
  const old = sets.filter((set) => set !== current);
  const oldAreGone = old.every((set) => desiredOf(set) === 0 && !set.status.replicas);
  if (deployment.spec.paused || wasResized(family)) scale(client, deployment, resize(family));
  else if (deployment.spec.strategy.type === "Recreate" && !oldAreGone) {
    scale(client, deployment, new Map(old.map((set) => [set, 0])));
  } else if (current) scale(client, deployment, roll(family, current));
  else createCurrent(client, family);
  if (oldAreGone) pruneHistory(client, deployment, old);
}

function createCurrent(client: Client, family: Family): void {
  const { deployment } = family;
  if (client.createFor(deployment, "apps/v1", "ReplicaSet", newReplicaSet(family)).status !== 409) return;
  // A ReplicaSet of an earlier Deployment with this name has not been collected yet.
  const collisionCount = (deployment.status.collisionCount ?? 0) + 1;
  client.report({ ...deployment, status: { ...deployment.status, collisionCount } });
  client.queue(deployment);
}

function scale(client: Client, deployment: Deployment, sizes: Sizes): void {
  const sizing = sizeAnnotations(deployment);
  for (const [set, replicas] of sizes) {
    const annotated = withMetadata(set, { annotations: { ...set.metadata.annotations, ...sizing } });
    if (replicas === desiredOf(set) && annotated === set) continue;
    client.update(set, { ...annotated, spec: { ...set.spec, replicas } });
  }
}

function pruneHistory(client: Client, deployment: Deployment, old: readonly ReplicaSet[]): void {
  const newestFirst = old.toSorted((a, b) => revisionOf(b) - revisionOf(a));
  for (const { metadata } of newestFirst.slice(deployment.spec.revisionHistoryLimit)) {
    const set = client.store.withUid(metadata.uid) as ReplicaSet;
    if (desiredOf(set) === 0) client.delete(set);
  }
}

function report(client: Client, family: Family): void {
  const { deployment, sets, current } = family;
  const available = total(sets, availableOf);
  const status = {
    observedGeneration: deployment.metadata.generation,
    replicas: total(sets, (set) => set.status.replicas) || undefined,
    updatedReplicas: current?.status.replicas || undefined,
    readyReplicas: total(sets, (set) => set.status.readyReplicas) || undefined,
    availableReplicas: available || undefined,
    unavailableReplicas: Math.max(0, total(sets, desiredOf) - available) || undefined,
    collisionCount: deployment.status.collisionCount,
    conditions: conditionsOf(family, available).map((next) => client.since(next, deployment.status.conditions)),
  };
  const revision = current?.metadata.annotations?.[REVISION];
  const { annotations } = deployment.metadata;
  const isStale = revision !== undefined && revision !== annotations?.[REVISION];
  const revised = isStale
    ? withMetadata(deployment, { annotations: { ...annotations, [REVISION]: revision } })
    : deployment;
  client.report({ ...revised, status });
}

function conditionsOf({ deployment, sets }: Family, available: number): Condition[] {
  const availability =
    available >= bounds(deployment).fewest
      ? { type: "Available", status: "True", reason: "MinimumReplicasAvailable" }
      : { type: "Available", status: "False", reason: "MinimumReplicasUnavailable" };
  const failure = sets.findLast((set) => set.status.conditions)?.status.conditions ?? [];
  return [availability, ...failure];
}
