// Shared by the scenarios of StatefulSets, DaemonSets and disruption budgets. The workload is always named web.
import { expect } from "vitest";
import { addNode, removeNode } from "../../sandbox/nodes.ts";
import type { Pod } from "../../sandbox/objects.ts";
import { nodeFor } from "../../sandbox/pod-status.ts";
import { isReady } from "../kinds.ts";
import { deployment, type TestNamespace } from "./scenario.ts";

type Kind = "StatefulSet" | "DaemonSet";

/** Long enough for a controller that was going to act to have done so. */
const TICKS_AT_REST = 5;

export const ON_DELETE = { updateStrategy: { type: "OnDelete", rollingUpdate: null } };

export function partition(at: number): object {
  return { updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: at } } };
}

export async function runStatefulSet(ns: TestNamespace, replicas: number, spec: object = {}): Promise<void> {
  await ns.create("StatefulSet", "web", deployment("web:1", { replicas, ...spec }));
  await expectStatus(ns, "StatefulSet", { availableReplicas: replicas });
}

export function daemonSet(ns: TestNamespace, spec: object = {}): { spec: object } {
  return deployment("web:1", { replicas: undefined, ...spec }, { nodeSelector: { pool: ns.name } });
}

/** Nodes belong to no namespace, so their names and their label carry the namespace's. */
export function joinNode(ns: TestNamespace, name: string): Promise<void> {
  return addNode(ns.send, `${ns.name}-${name}`, { pool: ns.name });
}

/** Runs `body` with a DaemonSet on the nodes a, b and c. It may add the node d. */
export async function withDaemonSet(ns: TestNamespace, spec: object, body: () => Promise<void>): Promise<void> {
  try {
    for (const name of "abc") await joinNode(ns, name);
    await ns.create("DaemonSet", "web", daemonSet(ns, spec));
    await expectStatus(ns, "DaemonSet", { numberAvailable: 3 });
    await body();
  } finally {
    for (const name of "abcd") await removeNode(ns.send, `${ns.name}-${name}`);
  }
}

export async function edit(ns: TestNamespace, kind: Kind, tag: string | undefined, spec: object = {}): Promise<void> {
  const template = tag && { spec: { containers: [{ name: "app", image: `web:${tag}` }] } };
  await ns.change(kind, "web", { spec: { template, ...spec } }, {}, "strategic-merge");
  await expectStatus(ns, kind, {});
}

export function expectStatus(ns: TestNamespace, kind: Kind | "PodDisruptionBudget", status: object): Promise<void> {
  return ns.eventually(async () => {
    const object = await ns.read(kind, "web");
    expect(object.status).toMatchObject({ ...status, observedGeneration: object.metadata.generation });
  });
}

/** The last character of a StatefulSet pod's name, or of a DaemonSet pod's node. */
export function placeOf({ metadata, spec }: Pod): string {
  return (spec.affinity ? nodeFor(spec) : metadata.name).slice(-1);
}

/** Each pod as its place and its image's tag, such as `0:1`, with `?` after one that is not ready. */
export async function podsIn(ns: TestNamespace): Promise<string[]> {
  const describe = (pod: Pod): string =>
    `${placeOf(pod)}${pod.spec.containers[0]?.image.slice("web".length)}${isReady(pod) ? "" : "?"}`;
  return (await ns.list("Pod")).map((pod) => (pod.metadata.deletionTimestamp ? "ending" : describe(pod))).sort();
}

/** Waits for these pods, and sees that they stay. */
export async function expectPods(ns: TestNamespace, expected: string): Promise<void> {
  const check = async () => expect((await podsIn(ns)).join(" ")).toBe(expected);
  await ns.eventually(check);
  for (let tick = 0; tick < TICKS_AT_REST; tick++) await ns.subject.tick();
  await check();
}

export async function podAt(ns: TestNamespace, place: string): Promise<Pod> {
  return (await ns.list("Pod")).find((pod) => placeOf(pod) === place) as Pod;
}

export async function deletePod(ns: TestNamespace, place: string): Promise<void> {
  expect((await ns.delete("Pod", (await podAt(ns, place)).metadata.name)).status).toBe(200);
}

export async function makeUnready(ns: TestNamespace, place: string): Promise<void> {
  const pod = await podAt(ns, place);
  const status = { ...pod.status, conditions: [{ type: "Ready", status: "False" }] };
  expect((await ns.put({ ...pod, kind: "Pod", status }, {}, "status")).status).toBe(200);
}

/** Waits until the revisions are these, each as its image and its number. */
export function expectHistory(ns: TestNamespace, expected: Record<string, number>): Promise<void> {
  return ns.eventually(async () => {
    const history = await ns.list("ControllerRevision");
    const numbers = history.map(({ data, revision }) => [data.spec.template.spec.containers[0]?.image, revision]);
    expect(Object.fromEntries(numbers)).toEqual(expected);
  });
}
