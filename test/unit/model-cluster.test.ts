import { expect, onTestFinished, test } from "vitest";
import { ModelCluster } from "../model/cluster.ts";
import { deployment, service } from "../model/contract/scenario.ts";
import { customResource } from "../model/resources.ts";
import { serveModel } from "../model/serve.ts";
import type { Write } from "../model/store.ts";
import { bodyOf, transportFor } from "../sandbox/connect.ts";
import type { Pod } from "../sandbox/objects.ts";

const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const MERGE = "application/merge-patch+json";

function running(image: string, replicas = 2) {
  const clock = { now: 0 };
  const cluster = new ModelCluster({ now: () => clock.now });
  const metadata = { name: "web" };
  cluster.handle({ method: "POST", path: DEPLOYMENTS, body: { metadata, ...deployment(image, { replicas }) } });
  cluster.handle({ method: "POST", path: "/api/v1/namespaces/default/services", body: { metadata, ...service() } });
  return {
    clock,
    cluster,
    patch: (spec: object, query = {}) =>
      cluster.handle({ method: "PATCH", path: `${DEPLOYMENTS}/web`, contentType: MERGE, query, body: { spec } }),
    ready: () => cluster.get("Deployment", "default", "web")?.status.readyReplicas ?? 0,
    serving: () =>
      cluster.list("EndpointSlice")[0]?.endpoints?.filter(({ conditions }) => conditions.ready).length ?? 0,
  };
}

function rollInSomeOrder(seed: number, afterStep: (serving: number) => void = () => {}): Write[] {
  const { cluster, patch, ready, serving } = running("web:1", 8);
  cluster.settle();
  const writes: Write[] = [];
  cluster.onWrite((write) => writes.push(write));
  patch(deployment("web:2", { replicas: 8 }).spec);
  let state = seed;
  const draw = (bound: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
  while (cluster.step((due) => due[draw(due.length)])) afterStep(serving());
  expect(ready()).toBe(8);
  expect(cluster.list("Pod").map(({ spec }) => spec.containers[0]?.image)).toEqual(Array(8).fill("web:2"));
  return writes;
}

test("controllers do nothing until stepped, and one can be held back", () => {
  const { cluster, ready } = running("web:1");
  expect(cluster.pending().map(({ controller }) => controller)).toEqual(["deployment", "endpointslice"]);
  cluster.settle(({ controller }) => controller !== "kubelet");
  expect([cluster.list("Pod").length, ready()]).toEqual([2, 0]);
  cluster.settle();
  expect([ready(), cluster.nextDueAt()]).toEqual([2, undefined]);
});

test("the same steps give the same history", () => {
  expect(rollInSomeOrder(1)).toEqual(rollInSomeOrder(1));
  expect(rollInSomeOrder(1)).not.toEqual(rollInSomeOrder(2));
});

test("a rolling update ends in any order of steps, and dips below maxUnavailable only in a few", () => {
  const dipped = new Set<number>();
  for (let seed = 1; seed <= 100; seed++) rollInSomeOrder(seed, (serving) => serving < 6 && dipped.add(seed));
  expect(dipped.size).toBeGreaterThan(0);
  expect(dipped.size).toBeLessThan(20);
});

test("slow pods wait for the clock", () => {
  const { cluster, clock, ready } = running("web:slow");
  cluster.settle();
  expect([ready(), cluster.nextDueAt()]).toEqual([0, 2000]);
  clock.now = 2000;
  cluster.settle();
  expect(ready()).toBe(2);
});

test("refused pods are retried, and the failure clears", () => {
  const { cluster, clock, ready } = running("web:1");
  const lift = cluster.admit((_, after) => (after?.kind === "Pod" ? { message: "exceeded quota" } : undefined));
  cluster.settle();
  lift();
  clock.now = cluster.nextDueAt() ?? 0;
  cluster.settle();
  expect([ready(), cluster.list("ReplicaSet")[0]?.status.conditions]).toEqual([2, undefined]);
});

test("a pod can turn unready, or be killed and replaced", () => {
  const { cluster, ready, serving } = running("web:1");
  cluster.settle();
  const pod = cluster.list("Pod")[0] as Pod;
  cluster.setReady(pod, false);
  cluster.settle();
  expect([ready(), serving()]).toEqual([1, 1]);
  cluster.kill(pod);
  cluster.settle();
  expect([ready(), serving()]).toEqual([2, 2]);
  expect(cluster.get("Pod", "default", pod.metadata.name)?.status).toMatchObject({
    phase: "Failed",
    reason: "Evicted",
  });
});

test("a listener hears of real changes only, as frozen objects that share their unchanged parts", () => {
  const { cluster, patch } = running("web:1");
  const before = cluster.get("Deployment", "default", "web");
  const writes: Write[] = [];
  cluster.onWrite((write) => writes.push(write));
  patch({ replicas: 2 });
  patch({ replicas: 9 }, { dryRun: "All" });
  patch({ replicas: 3 }, { fieldManager: "hpa" });
  const after = cluster.get("Deployment", "default", "web");
  expect(writes).toEqual([{ actor: "hpa", verb: "patch", before, after }]);
  expect(after?.spec.template).toBe(before?.spec.template);
  expect(() => Object.assign(after?.spec ?? {}, { replicas: 0 })).toThrow(TypeError);
});

test("any resource is served, with a status subresource unless declared without", () => {
  const plain = customResource("example.dev/v1", "Plain", { statusSubresource: false });
  const cluster = new ModelCluster({ now: () => 0, resources: [plain] });
  const post = (path: string, kind: string) => {
    const body = { apiVersion: "example.dev/v1", kind, metadata: { name: "a" }, status: { on: true } };
    bodyOf(cluster.handle({ method: "POST", path: `/apis/example.dev/v1/${path}`, body }));
  };
  post("namespaces/default/plains", "Plain");
  post("globals", "Global");
  expect(cluster.get("Plain", "default", "a")?.status).toEqual({ on: true });
  expect(cluster.get("Global", undefined, "a")).not.toHaveProperty("status");
});

test("a served model runs its controllers by itself", async () => {
  const served = await serveModel(new ModelCluster({ now: Date.now }));
  onTestFinished(served.stop);
  const send = transportFor(served.kubeconfig);
  bodyOf(
    await send({ method: "POST", path: DEPLOYMENTS, body: { metadata: { name: "web" }, ...deployment("web:1") } }),
  );
  await expect
    .poll(async () => bodyOf(await send({ method: "GET", path: `${DEPLOYMENTS}/web` })))
    .toMatchObject({ status: { readyReplicas: 2 } });
});
