import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, ifStatus, isRefusal, KubeError } from "../../adapters/kube/errors.ts";
import { kindOf } from "../../core/kubernetes/kinds.ts";
import { isDeleting, type KubeObject, nameOf, withMetadata } from "../../core/kubernetes/objects.ts";
import { same } from "../../core/kubernetes/values.ts";
import type { Effect } from "../../core/model/decision.ts";
import { type NewRelease, withDefaultStatus } from "../../core/model/origin.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import { CANARY_FINALIZER } from "../../core/ownership/copies.ts";
import { isBatonsOwn, unmanaged } from "../../core/ownership/marks.ts";
import { computeStatus } from "../../core/release/status/compute.ts";
import { managesBorrowedField } from "../../core/targets/index.ts";
import type { ReadCache, Written } from "../observe/read-cache.ts";
import type { Cluster, Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import { handOff, sendBaton } from "./batons.ts";

/** In order, stopping at the first that fails: decisions rely on that. A run of independent ones counts as one. */
export async function applyEffects(
  ports: Ports,
  cluster: Cluster,
  effects: readonly Effect[],
  cache?: ReadCache,
): Promise<void> {
  for (const batch of batchesOf(effects)) {
    const results = await Promise.allSettled(
      batch.map((effect) => apply(ports, cluster, effect).then((reply) => cache?.wrote(effect.object, reply))),
    );
    const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    // What may pass is tried again sooner than what was refused.
    if (errors.length > 0) throw errors.find((error) => !isRefusal(error)) ?? errors[0];
  }
}

function batchesOf(effects: readonly Effect[]): Effect[][] {
  const isIndependent = (effect?: Effect): boolean => effect !== undefined && "independent" in effect;
  const batches: Effect[][] = [];
  for (const [index, effect] of effects.entries()) {
    if (isIndependent(effect) && isIndependent(effects[index - 1])) batches.at(-1)?.push(effect);
    else batches.push([effect]);
  }
  return batches;
}

function apply(ports: Ports, cluster: Cluster, effect: Effect): Promise<Written> {
  switch (effect.verb) {
    case "create":
      return cluster.kube.create(effect.object);
    case "update":
      return cluster.kube.update(effect.object).then((written) => disown(cluster.kube, written));
    case "rebase":
      return rebase(cluster.kube, effect.object, effect.base).then((written) => disown(cluster.kube, written));
    case "delete":
      return remove(cluster.kube, effect.object);
    case "evict":
      return evict(cluster.kube, effect.object);
    case "discard":
      return discard(ports, cluster, effect.object);
    case "start":
      return start(ports, cluster, effect.object);
    case "interrupt":
      return handOff(ports, cluster, computeStatus(effect.object, effect.decision, effect.at), effect.object);
    case "report":
      return handOff(ports, cluster, effect.object);
  }
}

async function rebase(kube: KubeClient, wanted: KubeObject, base: KubeObject, tries = 5): Promise<KubeObject> {
  try {
    return await kube.update(wanted);
  } catch (error) {
    if (!hasStatus(error, 409) || tries === 1) throw error;
    const current = await kube.get(kindOf(base), base.metadata.namespace, base.metadata.name);
    const settings = ({ metadata: { uid, generation, labels } }: KubeObject): unknown[] => [uid, generation, labels];
    if (!current || !same(settings(current), settings(base))) throw error;
    return rebase(
      kube,
      { ...wanted, metadata: { ...current.metadata, labels: wanted.metadata.labels } },
      base,
      tries - 1,
    );
  }
}

async function remove(kube: KubeClient, object: KubeObject): Promise<Written> {
  const { finalizers = [] } = object.metadata;
  const others = finalizers.filter((name) => name !== CANARY_FINALIZER);
  const freed =
    others.length < finalizers.length ? await kube.update(withMetadata(object, { finalizers: others })) : object;
  if (!isDeleting(freed)) await kube.delete(freed);
  return freed.metadata.finalizers?.length ? undefined : "gone";
}

/** A budget's answer comes with a status that means a passing fault anywhere else. Here it is a refusal, which shows. */
async function evict(kube: KubeClient, pod: KubeObject): Promise<undefined> {
  await kube.evict(pod).catch((error) => {
    if (!hasStatus(error, 429, 500) || !/disruption ?budget/i.test(error.message)) throw error;
    throw new KubeError({ status: 403, body: `${nameOf(pod)} was not evicted: ${error.message}` });
  });
}

/** Drops Baton's ownership of a field that it has only borrowed. Gives the object as written, or undefined if read again. */
async function disown(kube: KubeClient, written: KubeObject): Promise<KubeObject | undefined> {
  if (isBatonsOwn(written) || !managesBorrowedField(written)) return written;
  await retryOnConflict(async () => {
    const current = await kube.get(kindOf(written), written.metadata.namespace, written.metadata.name);
    if (current && managesBorrowedField(current)) await kube.update(unmanaged(current));
  });
  return undefined;
}

async function discard({ log }: Ports, { kube, name }: Cluster, object: KubeObject): Promise<undefined> {
  await kube.delete(object).catch((error) => {
    if (!isRefusal(error)) throw error;
    log("warn", `${nameOf(object)} was not deleted; run baton install`, { cluster: name, reason: error.message });
  });
}

async function start(ports: Ports, cluster: Cluster, release: NewRelease): Promise<undefined> {
  const created = await cluster.kube.create(release).catch(ifStatus(409, undefined));
  if (created) await sendBaton(ports, cluster, withDefaultStatus(created as StoredRelease));
}
