import type { Cluster } from "../../adapters/clusters/cluster.ts";
import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, isRefusal, isStale } from "../../adapters/kube/errors.ts";
import { policiesOf, releasesOf } from "../../adapters/kube/releases.ts";
import { routersOf } from "../../adapters/routers/index.ts";
import type { TargetRef } from "../../contract/release-spec.ts";
import { KINDS, type Kind, kindOf } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf, type Service } from "../../core/kubernetes/objects.ts";
import { same } from "../../core/kubernetes/values.ts";
import { type Effect, update } from "../../core/model/decision.ts";
import type { Target } from "../../core/model/observed.ts";
import { describeTarget } from "../../core/model/release.ts";
import { TRIGGER_LABELS, type TriggerMode, triggerStateOf } from "../../core/ownership/trigger-labels.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { isPolicyReady, policyProblem, withReadiness } from "../../core/policy/readiness.ts";
import {
  disarm,
  frontedTarget,
  hasTrigger,
  isAtRest,
  isFree,
  reconcileTrigger,
  triggerOf,
} from "../../core/policy/trigger.ts";
import { syncFronts } from "../../core/release/fronts.ts";
import type { TargetRevisions } from "../../core/targets/driver.ts";
import { driverFor, TARGETS } from "../../core/targets/index.ts";
import { disarmed } from "../../core/traffic/stand-in.ts";
import { applyEffects } from "../hop/effects.ts";
import { everywhere } from "../namespaces.ts";
import { ifAllowed, listServices, readRevisions, readTarget } from "../observe/live-target.ts";
import { catalogOf, type Ports } from "../ports.ts";

const MAX_HAND_BACK_TRIES = 5;

/** What the chores of one sweep need to find out only once for each namespace. */
interface Shared {
  readonly mode: (target: Target) => Promise<TriggerMode>;
  readonly services: (namespace: string | undefined) => Promise<Service[]>;
}

/** The sweep's work for ReleasePolicies: a chore for each that needs one, and for each object that has lost its trigger. */
export async function triggerChores(
  ports: Ports,
  cluster: Cluster,
): Promise<{ chores: (() => Promise<void>)[]; triggered?: true }> {
  // An engine that carries one Release must start no other.
  if (ports.carries) return { chores: [] };
  // In this order, or an object that was armed in between would seem to have lost its policy.
  const services = await listArmedServices(cluster);
  const targets = new Map((await listArmed(cluster)).map((each) => [nameOf(each), each]));
  const policies = await everywhere(cluster, (namespace) =>
    cluster.kube.list<Policy>(KINDS.ReleasePolicy, { namespace }),
  );
  const triggered = new Set(policies.filter(hasTrigger).map(describeTarget));
  const shared = sharedReads(cluster);
  const orphans = [...targets.values()].filter((target) => !triggered.has(nameOf(target)) && isFree(target));
  const strays = services.filter((service) => !targets.has(describeTarget(frontedTarget(service))));
  const chores = [
    ...policies
      .filter((policy) => hasTrigger(policy) || !isPolicyReady(policy))
      .map((policy) => () => syncPolicy(ports, cluster, policy, shared, targets.get(describeTarget(policy)))),
    ...orphans.map((target) => () => handBack(ports, cluster, target)),
    ...strays.map((service) => () => applyEffects(ports, cluster, update(service, disarmed(service)))),
  ];
  return { chores, triggered: triggered.size > 0 || undefined };
}

/** The same work for one target. Gives whether its policy has yet to become ready. */
export async function syncTarget(ports: Ports, cluster: Cluster, namespace: string, ref: TargetRef): Promise<boolean> {
  const target = await readTarget(cluster.kube, namespace, { target: ref });
  const policies = await policiesOf(cluster.kube, namespace, ref);
  for (const policy of policies) await syncPolicy(ports, cluster, policy, sharedReads(cluster), target);
  const orphaned = target && triggerStateOf(target).mode && isFree(target) && !policies.some(hasTrigger);
  if (orphaned) await handBack(ports, cluster, target);
  return !policies.every(isPolicyReady);
}

/**
 * Hands back every armed target, and gives them as they are left: one that is paused holds a template that has
 * not passed, or was paused by its owner. End the Releases and delete the policies first, or a sweep arms them again.
 */
export async function disarmAll(ports: Ports, cluster: Cluster): Promise<Target[]> {
  const found = await listArmed(cluster);
  for (let left = found, tries = 0; left.length > 0; left = await listArmed(cluster)) {
    if (++tries > MAX_HAND_BACK_TRIES)
      throw new Error(`${left.map(nameOf).join(", ")} could not be handed back; try again`);
    for (const target of left)
      await handBack(ports, cluster, target).catch((error) => isStale(error) || Promise.reject(error));
  }
  for (const service of await listArmedServices(cluster))
    await applyEffects(ports, cluster, update(service, disarmed(service)));
  const after = found.map((target) =>
    cluster.kube.get<Target>(kindOf(target), target.metadata.namespace, target.metadata.name),
  );
  return (await Promise.all(after)).filter((target) => target !== undefined);
}

export const TRIGGER_DRIVERS = Object.values(TARGETS).filter(({ trigger }) => trigger);

/** The targets that bear a trigger's labels. */
export async function listArmed(cluster: Cluster): Promise<Target[]> {
  const lists = TRIGGER_DRIVERS.map((driver) => ifAllowed(driver, listArmedOf<Target>(cluster, driver.kind)));
  return (await Promise.all(lists)).flat();
}

function listArmedServices(cluster: Cluster): Promise<Service[]> {
  return listArmedOf(cluster, KINDS.Service);
}

function listArmedOf<T extends KubeObject>(cluster: Cluster, kind: Kind): Promise<T[]> {
  return everywhere(cluster, (namespace) => cluster.kube.list<T>(kind, { namespace, labels: TRIGGER_LABELS.mode }));
}

async function syncPolicy(
  ports: Ports,
  cluster: Cluster,
  policy: Policy,
  shared: Shared,
  known?: Target,
): Promise<void> {
  const { namespace = "" } = policy.metadata;
  const found = known ?? (await readTarget(cluster.kube, namespace, policy.spec));
  const triggers = found && hasTrigger(policy);
  const target = triggers ? await syncTrigger(ports, cluster, policy, found, shared) : found;
  const services = triggers ? await shared.services(namespace) : [];
  const problem = policyProblem(policy, catalogOf(ports), routersOf(policy));
  const wanted = withReadiness(policy, { target, services, problem }, ports.now());
  if (same(wanted, policy)) return;
  // An earlier `baton install` gave policies no status.
  await cluster.kube
    .update(wanted, { subresource: "status" })
    .catch((error) => hasStatus(error, 403, 404) || Promise.reject(error));
}

/** Gives the target as it is left. */
async function syncTrigger(
  ports: Ports,
  cluster: Cluster,
  policy: Policy,
  found: Target,
  shared: Shared,
): Promise<Target> {
  const { kube } = cluster;
  const { namespace = "" } = policy.metadata;
  const mode = isFree(found) ? await shared.mode(found) : undefined;
  if (mode && isAtRest(found, mode, await shared.services(namespace))) return found;
  const workload = await readWorkload(cluster, found);
  const releases = mode ? await releasesOf(kube, namespace, policy.spec.target) : [];
  const effects = mode ? reconcileTrigger({ ...workload, policy, mode, releases }, ports.now()) : [];
  const stamps = effects.length > 0 ? await findStamps(kube, found) : [];
  // The Services come first: until they reach stable again, requests fail.
  await applyEffects(ports, cluster, syncFronts(workload, await listServices(kube, namespace)));
  await applyEffects(ports, cluster, stamps.length > 0 ? stamps : effects);
  const target = (effects.length > 0 && (await readTarget(kube, namespace, policy.spec))) || found;
  // A target that has just been armed takes its Services along.
  if (!triggerStateOf(found).mode)
    await applyEffects(ports, cluster, syncFronts({ ...workload, target }, await listServices(kube, namespace)));
  return target;
}

async function findStamps(kube: KubeClient, target: Target): Promise<Effect[]> {
  const { noteStamps } = driverFor(target).pods ?? {};
  return noteStamps ? noteStamps(target, await kube.update(target, { dryRun: true })) : [];
}

async function handBack(ports: Ports, cluster: Cluster, target: Target): Promise<void> {
  const services = await listServices(cluster.kube, target.metadata.namespace);
  await applyEffects(ports, cluster, disarm(await readWorkload(cluster, target), services));
}

async function readWorkload({ kube }: Cluster, target: Target): Promise<TargetRevisions> {
  return { target, ...(await readRevisions(kube, target)) };
}

function sharedReads({ kube }: Cluster): Shared {
  const modes = new Map<string | undefined, TriggerMode>();
  const services = new Map<string | undefined, Service[]>();
  return {
    // A binding can be narrowed by namespace, so the answer stands for one.
    async mode(target) {
      const { namespace } = target.metadata;
      const mode = modes.get(namespace) ?? (await findMode(kube, target));
      if (mode) modes.set(namespace, mode);
      // The pause mode works in any cluster.
      return mode ?? "pause";
    },
    async services(namespace) {
      const listed = services.get(namespace) ?? (await listServices(kube, namespace));
      services.set(namespace, listed);
      return listed;
    },
  };
}

/** An admission policy can be stored and yet not be in force, so a dry run asks what an edit would meet. */
async function findMode(kube: KubeClient, target: Target): Promise<TriggerMode | undefined> {
  const trigger = triggerOf(target);
  try {
    return trigger.isHeld(await kube.update(trigger.trialEdit(target), { dryRun: true })) ? "admission" : "pause";
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}
