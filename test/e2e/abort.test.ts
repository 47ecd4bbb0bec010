import { expect } from "vitest";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { canary, deployment, holdAt, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { dropPinGuards } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const STABLE = Array(4).fill("web:1");

async function pausedAt(shop, weight, more = {}) {
  await shop.deploy();
  await shop.start("v2", canary(holdAt(weight), more));
  await shop.paused("v2");
}

test("an ABORT returns traffic before the canary goes, and keeps its first time", async ({ shop }) => {
  await pausedAt(shop, 50, { drain: 8 });
  await shop.command("ABORT", "v2", { actor: "on-call", reason: "latency" });
  const draining = await shop.until("v2", ({ stage }) => stage === "drain");
  expect(draining).toMatchObject({ phase: "Aborting", pauseConditions: [], weight: { requested: 0, actual: 0 } });
  expect(await shop.served()).toEqual(STABLE);
  expect((await shop.canary()).status.readyReplicas).toBe(4);

  expect((await shop.command("ABORT", "v2")).result).toBe("ignored");
  expect(await shop.ends("v2", "Aborted")).toMatchObject({
    abortedAt: draining.abortedAt,
    message: "Aborted by on-call: latency.",
  });
  expect(await shop.image()).toBe("web:1");
  await shop.expectNoTrace();
});

test.for([
  ["web:missing", /ImagePullBackOff/],
  ["web:crash", /CrashLoopBackOff.*exit code/],
  ["web:unschedulable", /Unschedulable/],
  ["web:unready", /readiness probe/],
])("%s is aborted at the deadline with the pod's own reason", async ([app, reason], { shop }) => {
  await shop.deploy();
  await shop.start("v2", canary([{ setWeight: 20 }], { change: { images: { app } }, progressDeadline: 8 }));
  expect((await shop.ends("v2", "Aborted")).message).toMatch(reason);
  await shop.expectNoTrace();
});

test.for([
  ["pods", "4"],
  ["count/deployments.apps", "1"],
])("a quota on %s shows at once, and aborts at the deadline", async ([resource, limit], { shop }) => {
  await shop.deploy();
  const quota = {
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "cap" },
    spec: { hard: { [resource]: limit } },
  };
  await eventually(
    () => shop.apply(quota),
    ({ status }) => status?.used?.[resource],
  );
  await shop.start("v2", canary([{ setWeight: 20 }], { progressDeadline: 8 }));
  await shop.until("v2", ({ message, ending }) => /exceeded quota/.test(message) && !ending);
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/exceeded quota/);
  await shop.expectNoTrace();
});

test("deleting a Release aborts it", async ({ shop }) => {
  await pausedAt(shop, 100);
  await shop.delete("Release", "v2");
  await eventually(
    () => shop.get("Release", "v2"),
    (release) => !release,
  );
  expect(await shop.image()).toBe("web:1");
  await shop.expectNoTrace();
});

test("the sweep cleans up after a Release whose finalizer was torn off", async ({ shop }) => {
  await pausedAt(shop, 100);
  const { metadata } = await shop.get("Release", "v2");
  // The engine puts a missing finalizer back, so both must happen between two of its hops.
  await eventually(async () => {
    await shop.delete("Release", "v2");
    await shop.patch("Release", metadata.name, { metadata: { finalizers: null } }).catch(() => {});
    return !(await shop.get("Release", "v2"));
  });
  await eventually(() =>
    shop.expectNoTrace().then(
      () => true,
      () => false,
    ),
  );
  expect(await shop.image()).toBe("web:1");
});

test("a target that vanishes ends the Release and takes the canary with it", async ({ shop }) => {
  await pausedAt(shop, 100);
  await shop.delete("Deployment", "web");
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/Deployment .*\/web was deleted/);
  await shop.expectNoTrace();
});

test("a canary that someone deletes keeps its pods until traffic has left", async ({ shop }) => {
  await pausedAt(shop, 100, { drain: 8 });
  await shop.delete("Deployment", (await shop.canary()).metadata.name);
  await shop.until("v2", ({ stage }) => stage === "drain");
  expect(await shop.list("Pod")).toHaveLength(8);
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/canary.*was deleted/);
  await shop.expectNoTrace();
});

test("deleting the namespace waits for no drain", async ({ shop }) => {
  await pausedAt(shop, 50, { drain: "1h" });
  await shop.close();
  const gone = await eventually(
    () => shop.kube.get(KINDS.Namespace, undefined, shop.namespace),
    (namespace) => !namespace,
  );
  expect(gone).toBeUndefined();
});

test("an abort during a stalled promotion restores the old template before it moves traffic", async ({ shop }) => {
  await pausedAt(shop, 100, { progressDeadline: 10, promotion: "rolling" });
  // Room for no pod beyond those that run, and a strategy that must add one first.
  await shop.patch("Deployment", "web", { spec: { strategy: { rollingUpdate: { maxUnavailable: 0 } } } });
  const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "cap" }, spec: { hard: { pods: "8" } } };
  await eventually(
    () => shop.apply(quota),
    ({ status }) => status?.used?.pods === "8",
  );
  await shop.command("PROMOTE", "v2");
  const { conditions } = await shop.until("v2", ({ message }) =>
    /stalled, and the canary keeps serving.*quota/.test(message),
  );
  expect(conditions).toContainEqual(expect.objectContaining({ type: "Stalled", status: "True" }));
  expect(await shop.image()).toBe("web:2");

  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  expect(await shop.image()).toBe("web:1");
  await shop.comesToServe(STABLE);
  await shop.expectNoTrace();
});

test("keepCanary leaves one pod, out of traffic, that belongs to the Release", async ({ shop }) => {
  await pausedAt(shop, 50, { keepCanary: true });
  await shop.command("ABORT", "v2");
  const { message } = await shop.ends("v2", "Aborted");
  const kept = await shop.list("Pod", "!app");
  expect(kept).toMatchObject([{ metadata: { ownerReferences: [{ kind: "Release", name: "v2" }] } }]);
  expect(message).toContain(kept[0].metadata.name);
  expect(await shop.served()).toEqual(STABLE);
});

test("a pin that is wiped is repaired, and one that keeps being wiped aborts and names who", async ({ shop }) => {
  await dropPinGuards(shop);
  await pausedAt(shop, 100);
  const pinOrEnd = async () => (await shop.get("Service", "web")).spec.selector["pod-template-hash"];
  for (let round = 0; round < 6; round++) {
    await eventually(pinOrEnd);
    await shop.apply(service(), { force: true, manager: "self-healer" });
  }
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/undone 6 times.*Service .* by (self-healer|user)/);
  await shop.expectNoTrace();
});

test("a second version supersedes the first at 50%", async ({ shop }) => {
  await pausedAt(shop, 50);
  await shop.start("v3", canary([{ setWeight: 50 }], { change: { images: { app: "web:3" } } }));
  expect((await shop.ends("v2", "Superseded")).message).toMatch(/newer Release v3/);
  await shop.ends("v3", "Succeeded");
  expect(await shop.image()).toBe("web:3");
  await shop.expectNoTrace();
});

test("onConflict: reject fails, and queue waits its turn", async ({ shop }) => {
  await pausedAt(shop, 50);
  await shop.start("rejected", canary([], { onConflict: "reject" }));
  expect((await shop.ends("rejected", "Failed")).message).toMatch(/Release v2 has/);
  await shop.start("queued", canary([], { onConflict: "queue", change: { images: { app: "web:3" } } }));
  await shop.until("queued", ({ phase, message }) => phase === "Pending" && /Waiting for Release v2/.test(message));
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await shop.ends("queued", "Succeeded");
  expect(await shop.image()).toBe("web:3");
});

test("an outside template edit is released by a successor, through the same steps", async ({ shop }) => {
  await pausedAt(shop, 20);
  await shop.apply(deployment({ image: "web:3" }));
  const [, successor] = /Release (\S+) carries that edit/.exec((await shop.ends("v2", "Superseded")).message);
  await shop.paused(successor);
  await shop.comesToServe([...STABLE, "web:3"]);
  await shop.command("PROMOTE", successor);
  await shop.ends(successor, "Succeeded");
  await shop.expectNoTrace();
});
