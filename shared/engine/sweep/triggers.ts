import { isRefusal, isStale } from "../../adapters/kube/errors.ts";
import { releasesOf, triggeringPolicies } from "../../adapters/kube/releases.ts";
import { kindOf } from "../../core/kubernetes/kinds.ts";
import { nameOf } from "../../core/kubernetes/objects.ts";
import type { Target } from "../../core/model/observed.ts";
import { describeTarget, type StoredRelease } from "../../core/model/release.ts";
import { TRIGGER_LABELS, type TriggerMode } from "../../core/ownership/trigger-labels.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { isAtRest, isFree, reconcileTrigger, triggerOf } from "../../core/policy/trigger.ts";
import type { TargetRevisions } from "../../core/targets/driver.ts";
import { TARGETS } from "../../core/targets/index.ts";
import { applyEffects } from "../hop/effects.ts";
import { everywhere } from "../namespaces.ts";
import { readRevisions, readTarget } from "../observe/live-target.ts";
import type { Cluster, Ports } from "../ports.ts";

type ModeFinder = (target: Target) => Promise<TriggerMode>;

const MAX_HAND_BACK_TRIES = 5;

/** The sweep's work for `trigger: onTemplateChange`: one chore for each target that has a trigger, or had one. */
export async function triggerChores(ports: Ports, cluster: Cluster): Promise<(() => Promise<void>)[]> {
  // An engine that carries one Release must start no other.
  if (ports.carries) return [];
  // In this order, or a target that was armed in between would seem to have lost its policy.
  const targets = new Map((await listArmed(cluster)).map((each) => [nameOf(each), each]));
  const triggering = await everywhere(cluster, (namespace) => triggeringPolicies(cluster.kube, namespace));
  const policies = new Map(triggering.map((each) => [describeTarget(each as Policy & StoredRelease), each]));
  const findMode = modeFinder(cluster);
  const orphans = [...targets.values()].filter((target) => !policies.has(nameOf(target)) && isFree(target));
  return [
    ...[...policies].map(
      ([key, policy]) =>
        () =>
          syncTrigger(ports, cluster, policy, targets.get(key), findMode),
    ),
    ...orphans.map((target) => () => handBack(ports, cluster, target)),
  ];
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
  const after = found.map((target) =>
    cluster.kube.get<Target>(kindOf(target), target.metadata.namespace, target.metadata.name),
  );
  return (await Promise.all(after)).filter((target) => target !== undefined);
}

/** The targets that bear a trigger's labels. */
export async function listArmed(cluster: Cluster): Promise<Target[]> {
  const kinds = Object.values(TARGETS).flatMap(({ kind, trigger }) => (trigger ? kind : []));
  const lists = kinds.map((kind) =>
    everywhere(cluster, (namespace) => cluster.kube.list<Target>(kind, { namespace, labels: TRIGGER_LABELS.mode })),
  );
  return (await Promise.all(lists)).flat();
}

async function syncTrigger(
  ports: Ports,
  cluster: Cluster,
  policy: Policy,
  listed: Target | undefined,
  findMode: ModeFinder,
): Promise<void> {
  const { namespace = "" } = policy.metadata;
  const target = listed ?? (await readTarget(cluster.kube, namespace, policy.spec));
  if (!target || !isFree(target)) return;
  const mode = await findMode(target);
  if (isAtRest(target, mode)) return;
  const [workload, releases] = await Promise.all([
    readWorkload(cluster, target),
    releasesOf(cluster.kube, namespace, policy.spec.target),
  ]);
  await applyEffects(ports, cluster, reconcileTrigger({ ...workload, policy, mode, releases }, ports.now()));
}

async function handBack(ports: Ports, cluster: Cluster, target: Target): Promise<void> {
  await applyEffects(ports, cluster, triggerOf(target).disarm(await readWorkload(cluster, target)));
}

async function readWorkload({ kube }: Cluster, target: Target): Promise<TargetRevisions> {
  return { target, replicaSets: await readRevisions(kube, target) };
}

/**
 * An admission policy can be stored and yet not be in force, so a dry run asks the API server what an edit would
 * meet. The answer stands for the namespace, by which a binding can be narrowed, until the sweep is over.
 */
function modeFinder({ kube }: Cluster): ModeFinder {
  const known = new Map<string | undefined, TriggerMode>();
  return async (target) => {
    const { namespace } = target.metadata;
    const trigger = triggerOf(target);
    try {
      const mode =
        known.get(namespace) ??
        (trigger.isHeld(await kube.update(trigger.trialEdit(target), { dryRun: true })) ? "admission" : "pause");
      known.set(namespace, mode);
      return mode;
    } catch (error) {
      // The pause mode works in any cluster.
      if (isRefusal(error)) return "pause";
      throw error;
    }
  };
}
