import { expect } from "vitest";
import { eventually } from "../e2e/harness/eventually.ts";
import { holdAt, service } from "../fixtures/workloads.ts";
import type { App } from "./harness/app.ts";
import { ROUTED, releaseOf, route, workload } from "./harness/manifests.ts";
import { testWithApp } from "./harness/test.ts";

const test = testWithApp().concurrent;

/** The versions of the pods, by name. A `!` follows that of a pod that is not ready. */
async function versions(app: App): Promise<string> {
  const ready = ({ status }) => status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
  return (await app.list("Pod")).map((pod) => pod.spec.containers[0].env[0].value + (ready(pod) ? "" : "!")).join(" ");
}

/** Gives the updateStrategy as the API server has stored it. */
async function deploy(app: App, kind: "StatefulSet" | "DaemonSet", spec: object): Promise<object> {
  const stored = await app.create({ ...workload(app.settings, { spec }), kind });
  await eventually(
    () => app.get(kind, "web"),
    ({ status }) =>
      (status.availableReplicas ?? status.numberAvailable) === (spec.replicas ?? status.desiredNumberScheduled ?? -1) &&
      status.observedGeneration,
  );
  return stored.spec.updateStrategy;
}

async function serveStatefulSet(app: App) {
  await app.create(service({ name: "peers", app: "web", spec: { clusterIP: "None" } }));
  const updateStrategy = await deploy(app, "StatefulSet", { replicas: 4, serviceName: "peers" });
  await app.create(service());
  await app.create(route(app.settings, app.host));
  return { updateStrategy, traffic: await app.load() };
}

async function abortNeverReady(app: App, target: object, more = {}): Promise<void> {
  await app.start("bad", releaseOf("unready", holdAt(50), { target, progressDeadline: "25s", ...more }));
  expect((await app.ends("bad", "Aborted")).message).toMatch(/has not passed its readiness probe/);
}

const STATEFUL_SET = { kind: "StatefulSet", name: "web" };

test("a StatefulSet of four is aborted back from a version that is never ready, and promoted through a pause at two", async ({
  app,
}) => {
  const { updateStrategy, traffic } = await serveStatefulSet(app);
  const found = async () => [await versions(app), (await app.get("StatefulSet", "web")).spec.updateStrategy];
  await abortNeverReady(app, STATEFUL_SET);
  expect(await found()).toEqual(["v1 v1 v1 v1", updateStrategy]);

  await app.start("v2", releaseOf("v2", holdAt(50), { target: STATEFUL_SET }));
  await app.paused("v2", 1);
  expect(await versions(app)).toBe("v1 v1 v2 v2");
  await traffic.expectShare(traffic.gateway, "v2", 50);
  await app.baton("promote", "sts/web");
  await app.ends("v2", "Succeeded");
  expect(await found()).toEqual(["v2 v2 v2 v2", updateStrategy]);
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
});

test("a route follows a StatefulSet's pods through an abort at 50% and through a promotion", async ({ app }) => {
  const { traffic } = await serveStatefulSet(app);
  const routed = { target: STATEFUL_SET, ...ROUTED };
  await app.start("v2", releaseOf("v2", holdAt(50), routed));
  await app.paused("v2", 1);
  await app.baton("abort", "v2");
  await app.ends("v2", "Aborted");
  await traffic.expectOnly("v1");

  await app.start("v3", releaseOf("v3", holdAt(10), routed));
  await app.paused("v3", 1);
  await traffic.expectShare(traffic.gateway, "v3", 10);
  await app.baton("promote", "v3");
  await app.ends("v3", "Succeeded");
  await traffic.expectOnly("v3");
  await traffic.expectNoLoss();
});

test("a DaemonSet is aborted back from a version that is never ready, and promoted through a pause", async ({
  app,
}) => {
  const target = { kind: "DaemonSet", name: "web" };
  const updateStrategy = await deploy(app, "DaemonSet", { replicas: undefined });
  const found = async () => [await versions(app), (await app.get("DaemonSet", "web")).spec.updateStrategy];
  const before = await versions(app);
  await abortNeverReady(app, target);
  expect(await found()).toEqual([before, updateStrategy]);

  await app.start("v2", releaseOf("v2", holdAt(50), { target }));
  await app.paused("v2", 1);
  await app.baton("promote", "ds/web");
  await app.ends("v2", "Succeeded");
  expect(await found()).toEqual([before.replaceAll("v1", "v2"), updateStrategy]);
});
