import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../adapters/clusters/cluster.ts";
import { follow } from "../../adapters/kube/follow.ts";
import { releasesOf } from "../../adapters/kube/releases.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { TargetKind, TargetRef } from "../../contract/release-spec.ts";
import { KINDS, type Kind } from "../../core/kubernetes/kinds.ts";
import type { KubeObject, Service } from "../../core/kubernetes/objects.ts";
import { unpinnedSelector } from "../../core/kubernetes/selectors.ts";
import { whyUnsweepable } from "../../core/model/engine-version.ts";
import type { Target } from "../../core/model/observed.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import { describeTarget, holdsClaim, type Targeting } from "../../core/model/release.ts";
import { TRIGGER_LABELS } from "../../core/ownership/trigger-labels.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { frontedTarget, isFree, triggerOf } from "../../core/policy/trigger.ts";
import { driverFor } from "../../core/targets/index.ts";
import { deferredSelector } from "../../core/traffic/stand-in.ts";
import { sendBaton } from "../hop/batons.ts";
import type { Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import { syncTarget, TRIGGER_DRIVERS } from "./triggers.ts";

/** A policy that is not ready is looked at again after these waits, and from then on by the sweep alone. */
const RETRY_SECONDS = [0.2, 1, 1, 2, 2, 4, 8, 16];

/** One `helm upgrade` writes the target first, and its route and policy just after. The Release must find those. */
const REST_OF_AN_APPLY = SECOND;

/**
 * Does the sweep's work for a target as soon as it, its policy or one of its Services changes, until the signal. It
 * never rejects, and what it misses is left to the sweep.
 */
export async function watchTriggers(ports: Ports, cluster: Cluster, signal: AbortSignal): Promise<void> {
  const onError = (error: unknown): void =>
    ports.log("debug", "A change is left to the sweep", { cluster: cluster.name, reason: messageOf(error) });
  const turns = new Map<string, { changes: number; done: Promise<void> }>();

  /** One at a time for each target, and once more if it has changed meanwhile. */
  function schedule(subject: Targeting): void {
    const key = describeTarget(subject);
    const running = turns.get(key);
    if (running) return void running.changes++;
    const turn = { changes: 0, done: Promise.resolve() };
    turns.set(key, turn);
    turn.done = (async () => {
      const { namespace = "" } = subject.metadata;
      for (let seen = -1, waits = [...RETRY_SECONDS], unready = false; !signal.aborted; ) {
        const changed = seen !== turn.changes;
        const wait = changed ? 0 : unready ? waits.shift() : undefined;
        if (wait === undefined) break;
        for (let left = wait * SECOND; left > 0 && seen === turn.changes && !signal.aborted; left -= 100)
          await sleep(100);
        seen = turn.changes;
        unready = await react(ports, cluster, namespace, subject.spec.target).catch((error) => {
          onError(error);
          return true;
        });
      }
      turns.delete(key);
    })();
  }

  const watch = <T extends KubeObject>(
    kind: Kind,
    labels: string | undefined,
    essence: (object: T) => unknown,
    subjectOf: (object: T) => Targeting,
    mayBeEdit?: (object: T) => boolean,
  ): Promise<void>[] =>
    (cluster.namespaces ?? [undefined]).map((namespace) =>
      follow<T>(cluster.kube, {
        ...{ kind, namespace, labels, essence, signal, onError },
        onChange(object, type) {
          if (type === "listed") return;
          const subject = subjectOf(object);
          if (mayBeEdit?.(object)) setTimeout(schedule, REST_OF_AN_APPLY, subject).unref();
          else schedule(subject);
        },
      }),
    );
  await Promise.all([
    ...watch<Policy>(KINDS.ReleasePolicy, undefined, essenceOfPolicy, (policy) => policy),
    ...watch<Service>(KINDS.Service, TRIGGER_LABELS.mode, essenceOfService, frontedTarget),
    ...TRIGGER_DRIVERS.flatMap(({ kind }) => {
      const subjectOf = ({ metadata }: Target): Targeting => ({
        metadata,
        spec: { target: { kind: kind.kind as TargetKind, name: metadata.name } },
      });
      return watch(kind, TRIGGER_LABELS.mode, essenceOfTarget, subjectOf, mayHoldEdit);
    }),
  ]);
  await Promise.all([...turns.values()].map(({ done }) => done));
}

function mayHoldEdit(target: Target): boolean {
  const { observed, rolledOut } = triggerOf(target).progress(target);
  return isFree(target) && !(observed && rolledOut);
}

function essenceOfPolicy({ spec }: Policy): unknown {
  return spec;
}

function essenceOfService(service: Service): unknown {
  return [unpinnedSelector(service), deferredSelector(service), service.spec.ports];
}

/** While a Release holds the target, only an edit is news. */
function essenceOfTarget(target: Target): unknown {
  const version = driverFor(target).heldVersion(target);
  const { observed, rolledOut } = triggerOf(target).progress(target);
  return isFree(target) ? [version, target.metadata.labels, observed, rolledOut] : version;
}

/** Gives whether the target's policy has yet to become ready. */
async function react(ports: Ports, cluster: Cluster, namespace: string, target: TargetRef): Promise<boolean> {
  const holders = (await releasesOf(cluster.kube, namespace, target)).filter(
    (each) => holdsClaim(each) && !whyUnsweepable(each),
  );
  try {
    return await retryOnConflict(() => syncTarget(ports, cluster, namespace, target));
  } finally {
    // A paused Release would otherwise see the change only at its next poll.
    for (const release of holders) await sendBaton(ports, cluster, withDefaultStatus(release), "now");
  }
}
