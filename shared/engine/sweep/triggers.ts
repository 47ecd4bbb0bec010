import { isRefusal, isStale } from "../../adapters/kube/errors.ts";
import { triggeringPolicies } from "../../adapters/kube/policies.ts";
import { releasesOf } from "../../adapters/kube/releases.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type Deployment, nameOf, type ReplicaSet } from "../../core/kubernetes/objects.ts";
import { selectorQuery } from "../../core/kubernetes/selectors.ts";
import { TRIGGER_LABELS, type TriggerMode } from "../../core/ownership/trigger-labels.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { disarm, isAtRest, isFree, trialEdit, type Workload, watch } from "../../core/policy/trigger.ts";
import { applyEffects } from "../hop/effects.ts";
import { everywhere } from "../namespaces.ts";
import type { Cluster, Ports } from "../ports.ts";

type WayFinder = (target: Deployment) => Promise<TriggerMode>;

const MAX_HAND_BACK_TRIES = 5;

/** The sweep's work for `trigger: onTemplateChange`: one chore for each target that has a trigger, or had one. */
export async function triggerChores(ports: Ports, cluster: Cluster): Promise<(() => Promise<void>)[]> {
  // An engine that carries one Release must start no other.
  if (ports.carries) return [];
  // In this order, or a target that was armed in between would seem to have lost its policy.
  const targets = new Map((await listArmed(cluster)).map((each) => [keyOf(each), each]));
  const triggering = await everywhere(cluster, (namespace) => triggeringPolicies(cluster.kube, namespace));
  const policies = new Map(triggering.map((each) => [`${each.metadata.namespace}/${each.spec.target.name}`, each]));
  const findWay = wayFinder(cluster);
  const orphans = [...targets.values()].filter((target) => !policies.has(keyOf(target)) && isFree(target));
  return [
    ...[...policies].map(
      ([key, policy]) =>
        () =>
          tend(ports, cluster, policy, targets.get(key), findWay),
    ),
    ...orphans.map((target) => () => handBack(ports, cluster, target)),
  ];
}

/**
 * Hands back every armed Deployment, and gives them as they are left: one that is paused holds a template that has
 * not passed, or was paused by its owner. End the Releases and delete the policies first, or a sweep arms them again.
 */
export async function disarmAll(ports: Ports, cluster: Cluster): Promise<Deployment[]> {
  const found = await listArmed(cluster);
  for (let left = found, tries = 0; left.length > 0; left = await listArmed(cluster)) {
    if (++tries > MAX_HAND_BACK_TRIES)
      throw new Error(`${left.map(nameOf).join(", ")} could not be handed back; try again`);
    for (const target of left)
      await handBack(ports, cluster, target).catch((error) => isStale(error) || Promise.reject(error));
  }
  const after = found.map(({ metadata }) =>
    cluster.kube.get<Deployment>(KINDS.Deployment, metadata.namespace, metadata.name),
  );
  return (await Promise.all(after)).filter((target) => target !== undefined);
}

function keyOf({ metadata }: Deployment): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function listArmed(cluster: Cluster): Promise<Deployment[]> {
  return everywhere(cluster, (namespace) =>
    cluster.kube.list(KINDS.Deployment, { namespace, labels: TRIGGER_LABELS.mode }),
  );
}

async function tend(
  ports: Ports,
  cluster: Cluster,
  policy: Policy,
  listed: Deployment | undefined,
  findWay: WayFinder,
): Promise<void> {
  const { namespace = "" } = policy.metadata;
  const target = listed ?? (await cluster.kube.get<Deployment>(KINDS.Deployment, namespace, policy.spec.target.name));
  if (!target || !isFree(target)) return;
  const mode = await findWay(target);
  if (isAtRest(target, mode)) return;
  const [workload, releases] = await Promise.all([
    readWorkload(cluster, target),
    releasesOf(cluster.kube, namespace, policy.spec.target),
  ]);
  await applyEffects(ports, cluster, watch({ ...workload, policy, mode, releases }, ports.now()));
}

async function handBack(ports: Ports, cluster: Cluster, target: Deployment): Promise<void> {
  await applyEffects(ports, cluster, disarm(await readWorkload(cluster, target)));
}

async function readWorkload({ kube }: Cluster, target: Deployment): Promise<Workload> {
  const query = { namespace: target.metadata.namespace, labels: selectorQuery(target.spec.selector) };
  return { target, replicaSets: await kube.list<ReplicaSet>(KINDS.ReplicaSet, query) };
}

/**
 * An admission policy can be stored and yet not be in force, so a dry run asks the API server what an edit would
 * meet. The answer stands for the namespace, by which a binding can be narrowed, until the sweep is over.
 */
function wayFinder({ kube }: Cluster): WayFinder {
  const known = new Map<string | undefined, TriggerMode>();
  return async (target) => {
    const { namespace } = target.metadata;
    try {
      const mode =
        known.get(namespace) ??
        ((await kube.update(trialEdit(target), { dryRun: true })).spec.paused ? "admission" : "pause");
      known.set(namespace, mode);
      return mode;
    } catch (error) {
      // A pause holds whatever the cluster has.
      if (isRefusal(error)) return "pause";
      throw error;
    }
  };
}
