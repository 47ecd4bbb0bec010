import type { Pod } from "../../sandbox/objects.ts";
import { type ControllerRevision, hasEnded, isReady, type StatefulSet } from "../kinds.ts";
import type { Client, Controller } from "./controller.ts";
import { historyOf, REVISION_LABEL, revisionLabelOf, updateRevisionOf } from "./controller-revisions.ts";

const INDEX_LABEL = "apps.kubernetes.io/pod-index";

/** What one sync works from. */
interface Pass {
  readonly client: Client;
  readonly set: StatefulSet;
  readonly current: ControllerRevision;
  readonly update: ControllerRevision;
  /** By position: the first has the ordinal `ordinals.start`. */
  readonly replicas: readonly (Pod | undefined)[];
  /** The pods outside that range, highest ordinal first. */
  readonly condemned: readonly Pod[];
}

export const statefulSetController: Controller<StatefulSet> = {
  name: "statefulset",
  watches: ["StatefulSet", "Pod"],

  notice(client, object, { actor }) {
    if (object.kind === "Pod") client.queueOwner(object, "StatefulSet");
    else if (actor !== "statefulset") client.queue(object);
  },

  sync(client, set) {
    const update = updateRevisionOf(client, set);
    if (!update) return;
    const history = historyOf(client, set);
    const current = history.find(({ metadata }) => metadata.name === set.status.currentRevision) ?? update;
    const pods = client.podsOf(set).sort((a, b) => ordinalOf(b) - ordinalOf(a));
    const replicas = Array.from({ length: set.spec.replicas }, (_, position) =>
      pods.find((pod) => ordinalOf(pod) === startOf(set) + position),
    );
    const pass = { client, set, current, update, replicas, condemned: pods.filter((pod) => !replicas.includes(pod)) };
    if (!set.metadata.deletionTimestamp && keepReplicas(pass) && removeCondemned(pass)) roll(pass);
    report(pass);
    const live = [current.metadata.name, update.metadata.name, ...pods.map(revisionLabelOf)];
    const unused = history.filter(({ metadata }) => !live.includes(metadata.name));
    for (const revision of unused.reverse().slice(set.spec.revisionHistoryLimit)) client.delete(revision);
  },
};

export function ordinalOf({ metadata }: Pod): number {
  return Number(metadata.labels?.[INDEX_LABEL]);
}

function startOf({ spec }: StatefulSet): number {
  return spec.ordinals?.start ?? 0;
}

function isHealthy({ client, set }: Pass, pod: Pod | undefined): boolean {
  return pod !== undefined && !pod.metadata.deletionTimestamp && client.isAvailable(pod, set);
}

/** Creates the pods that are missing. False if `OrderedReady` has to wait for one. */
function keepReplicas(pass: Pass): boolean {
  for (const [position, pod] of pass.replicas.entries()) {
    if (!pod) createPod(pass, position);
    else if (hasEnded(pod) && !pod.metadata.deletionTimestamp) pass.client.delete(pod);
    if (pass.set.spec.podManagementPolicy === "OrderedReady" && !isHealthy(pass, pod)) return false;
  }
  return true;
}

/** False if `OrderedReady` has to wait. It removes an unhealthy pod only if no pod below it is unhealthy. */
function removeCondemned(pass: Pass): boolean {
  const { client, set, condemned } = pass;
  for (const pod of condemned) {
    const ordered = set.spec.podManagementPolicy === "OrderedReady";
    const blocked = ordered && !isHealthy(pass, pod) && pod !== condemned.findLast((each) => !isHealthy(pass, each));
    if (!blocked && !pod.metadata.deletionTimestamp) client.delete(pod);
    if (ordered) return false;
  }
  return true;
}

/** Replaces the highest pod that is not updated, down to the partition. It asks no disruption budget. */
function roll(pass: Pass): void {
  const { client, set, update, replicas } = pass;
  const { type, rollingUpdate } = set.spec.updateStrategy;
  if (type === "OnDelete") return;
  for (const pod of replicas.slice(rollingUpdate?.partition ?? 0).reverse()) {
    const isOutdated = pod && !pod.metadata.deletionTimestamp && revisionLabelOf(pod) !== update.metadata.name;
    if (isOutdated) client.delete(pod);
    if (isOutdated || !isHealthy(pass, pod)) return;
  }
}

function createPod({ client, set, current, update }: Pass, position: number): void {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  const boundary = type === "OnDelete" ? 0 : (rollingUpdate?.partition ?? set.status.currentReplicas ?? 0);
  const revision = position < boundary ? current : update;
  const { metadata, spec } = revision.data.spec.template;
  const ordinal = startOf(set) + position;
  const name = `${set.metadata.name}-${ordinal}`;
  const labels = {
    ...metadata?.labels,
    [REVISION_LABEL]: revision.metadata.name,
    [INDEX_LABEL]: String(ordinal),
    "statefulset.kubernetes.io/pod-name": name,
  };
  createClaims(client, set, name);
  client.createFor(set, "v1", "Pod", { metadata: { ...metadata, name, labels }, spec });
}

function createClaims(client: Client, { metadata: { namespace }, spec }: StatefulSet, pod: string): void {
  for (const claim of spec.volumeClaimTemplates ?? []) {
    const metadata = { name: `${claim.metadata.name}-${pod}`, labels: spec.selector.matchLabels };
    if (client.store.get("PersistentVolumeClaim", namespace, metadata.name)) continue;
    client.createIn(namespace, "v1", "PersistentVolumeClaim", { metadata, spec: claim.spec });
  }
}

/** As in Kubernetes, a terminating pod counts as a replica, and as a ready one, but for neither revision. */
function report({ client, set, current, update }: Pass): void {
  const pods = client.podsOf(set);
  const on = ({ metadata }: ControllerRevision): number =>
    pods.filter((pod) => !pod.metadata.deletionTimestamp && revisionLabelOf(pod) === metadata.name).length;
  const ready = pods.filter(isReady).length;
  const isComplete =
    set.spec.updateStrategy.type === "RollingUpdate" &&
    [pods.length, ready, on(update)].every((count) => count === set.spec.replicas);
  const status = {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas: ready || undefined,
    availableReplicas: pods.filter((pod) => client.isAvailable(pod, set)).length,
    currentReplicas: on(isComplete ? update : current) || undefined,
    updatedReplicas: on(update) || undefined,
    currentRevision: (isComplete ? update : current).metadata.name,
    updateRevision: update.metadata.name,
    collisionCount: 0,
  };
  client.report({ ...set, status });
}
