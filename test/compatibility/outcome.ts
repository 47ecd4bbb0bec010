// What a run leaves behind. The recorder and the test both use this file, so it imports nothing from shared/.
import type { ModelCluster } from "../model/cluster.ts";
import { KNOWN_RESOURCES } from "../model/resources.ts";
import type { KubeObject } from "../sandbox/objects.ts";
import { versionOf } from "../simulation/scenarios/manifests.ts";
import type { Simulation } from "../simulation/simulation.ts";

/** Objects are named `cluster/namespace/Kind/name`. */
export interface Outcome {
  readonly phases: readonly string[];
  readonly workloads: Readonly<Record<string, unknown>>;
  /** The versions of the pods in each `cluster/namespace`. */
  readonly pods: Readonly<Record<string, readonly (string | undefined)[]>>;
  readonly marks: readonly string[];
}

const MINUTE = 60_000;

/** Longer than a lost baton or a left-over mark waits for the sweep. */
const QUIET = 2.5 * MINUTE;
const PATIENCE = 60 * MINUTE;

/** A trigger's labels and a Service target's primary stay for good, and are no marks. */
const LASTING = /^baton\.dev\/(trigger|paused-by|stable|taken|rejected|fronts|pod-selector|primary-of)$/;

/** The names of a Campaign's Releases depend on its uid, which a Campaign that is still queued has yet to get. */
const UID_DIGEST = /(?<=-campaign)-[0-9a-f]{8}$/;

export function objectsOf(cluster: ModelCluster): KubeObject[] {
  const objects = KNOWN_RESOURCES.flatMap(({ kind }) => cluster.list(kind) as KubeObject[]);
  return objects.filter(({ kind, metadata }) => kind !== "Namespace" || metadata.name !== "default");
}

/** Runs until the queues are empty and nothing has been written for a while, or else for an hour. */
export async function runToRest(sim: Simulation, afterEvent: () => void = () => {}): Promise<void> {
  let writtenAt = sim.time.now;
  for (const { cluster } of sim.platform.sites) {
    cluster.onWrite(() => {
      writtenAt = sim.time.now;
    });
  }
  await sim.runUntil(() => {
    afterEvent();
    return sim.platform.isIdle && sim.time.now - writtenAt > QUIET;
  }, PATIENCE);
}

export function outcomeOf(sim: Simulation): Outcome {
  const outcome = { phases: [] as string[], workloads: {}, pods: {}, marks: [] as string[] };
  for (const { name: cluster, cluster: model } of sim.platform.sites) {
    for (const object of objectsOf(model)) {
      const { kind, metadata, spec, status } = object;
      const namespace = `${cluster}/${metadata.namespace}`;
      const key = `${namespace}/${kind}/${metadata.name}`;
      outcome.marks.push(...marksOn(object).map((mark) => `${key}: ${mark}`));
      if (kind === "Release" || kind === "Campaign")
        outcome.phases.push(`${key.replace(UID_DIGEST, "")}: ${status?.phase}`);
      else if (kind === "Pod") outcome.pods[namespace] = [...(outcome.pods[namespace] ?? []), versionOf(object)].sort();
      else if (kind === "Deployment")
        outcome.workloads[key] = { version: versionOf(object), replicas: spec.replicas, paused: spec.paused ?? false };
      else if (kind === "Service") outcome.workloads[key] = spec.selector ?? {};
      else if (kind === "Ingress") outcome.workloads[key] = { spec, annotations: metadata.annotations ?? {} };
      else if (/Route$|^VirtualService$/.test(kind)) outcome.workloads[key] = spec;
    }
  }
  return { ...outcome, phases: outcome.phases.sort() };
}

export function marksOn({ apiVersion, kind, metadata }: KubeObject): string[] {
  const { labels, annotations, finalizers = [] } = metadata;
  const marked = !apiVersion.startsWith("baton.dev/") && kind !== "ReplicaSet";
  const keys = [...finalizers, ...(marked ? Object.keys({ ...labels, ...annotations }) : [])];
  return keys.filter((key) => key.includes("baton.dev/") && !LASTING.test(key));
}
