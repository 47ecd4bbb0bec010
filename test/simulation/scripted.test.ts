// Faults that seeds have found, pinned so that they outlast changes to the generator.

import { describe, expect, test } from "vitest";
import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../shared/contract/release-spec.ts";
import { withStatus } from "../../shared/core/model/release.ts";
import { retry } from "../../shared/core/release/transitions.ts";
import { lastReleased } from "../../shared/core/release/versions.ts";
import { TARGETS } from "../../shared/core/targets/index.ts";
import { putVersion } from "./actors/developer.ts";
import { reapply } from "./actors/outsider.ts";
import { CANARY_SERVICE, canaryWeight, PRIMARY_SERVICE, routingOf } from "./checkers/traffic.ts";
import { NAME, versionOf } from "./scenarios/manifests.ts";
import { changeTo } from "./scenarios/specs.ts";
import { Script } from "./script.ts";

const TARGET_WRITE = /^PUT .*\/deployments\/web$/;
const SERVICE_TARGET = { kind: "Service", router: "httpRoute" } as const;
const STEPS = [{ setWeight: 20 }, { pause: { duration: 60 } }, { setWeight: 100 }];

describe("with no faults", () => {
  const routers = Object.keys(ROUTERS) as RouterName[];
  const shapes = [{}, ...routers.flatMap((router) => [{ router }, { ...SERVICE_TARGET, router }])];

  test.each(shapes)("a canary of %o is promoted", async (shape) => {
    const script = new Script(shape);
    script.start(STEPS);
    expect((await script.finish())?.phase).toBe("Succeeded");
    expect(versionOf(script.app.target)).toBe("v2");
  });

  test.each(shapes)("a crashing canary of %o is rolled back", async (shape) => {
    const script = new Script(shape);
    script.start(STEPS, { progressDeadline: "1m" }, "crash");
    expect((await script.finish())?.phase).toBe("Aborted");
    expect(versionOf(script.app.target)).toBe("v1");
  });

  test("blue-green is promoted", async () => {
    const script = new Script({ blueGreen: true, preview: true });
    script.start([], { strategy: { blueGreen: { previewService: "web-preview" } } });
    expect((await script.finish())?.phase).toBe("Succeeded");
  });
});

describe("a stalled write", () => {
  test("cannot start the canary once the abort is recorded", async () => {
    const script = new Script();
    script.start(STEPS);
    const land = await script.stall(/^PUT .*\/deployments\/web-canary/);
    script.send("ABORT");
    await script.until((status) => status?.abortedAt !== undefined);
    land();
    expect((await script.finish())?.phase).toBe("Aborted");
  });

  test("that claims the target during the clean-up does not leave it paused", async () => {
    const script = new Script();
    script.start(STEPS);
    const land = await script.stall(TARGET_WRITE);
    script.send("ABORT");
    await script.until((status) => status?.stage === "unmark");
    land();
    await script.finish();
    expect(script.app.get("Deployment", NAME)?.spec.paused).toBeUndefined();
  });
});

test("a canary that was pinned to at an earlier step is drained", async () => {
  const script = new Script();
  script.start([{ setWeight: 100 }, { setWeight: 50 }], { promotion: "rolling" });
  await script.until((status) => status?.stage === "drain");
  await script.finish();
});

test("a canary is not shrunk away within the drain of an earlier step's pin", async () => {
  const script = new Script();
  script.start([{ setWeight: 100 }, { setWeight: 80 }, { setWeight: 0 }]);
  await script.until((status) => /Draining before the canary shrinks/.test(status?.message ?? ""));
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("the sweep fences off the stalled handler of a Release that was deleted by force", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start(STEPS);
  await script.until((status) => status?.stage === "shift");
  const letLand = await script.stall(/^PUT .*\/httproutes\/web$/);
  const release = { kind: "Release", metadata: { name: "web-v2" } };
  script.app.meddle("deletion");
  script.app.delete(release);
  script.app.patch(release, { metadata: { finalizers: null } });
  await script.until(() => JSON.stringify(script.app.canaries).includes("draining-since"));
  letLand();
  await script.sim.runFor(1000);
  expect(canaryWeight(script.app.route)).toBe(0);
});

test("a paused Release that waits for pods says how to go on", async () => {
  const script = new Script();
  script.start(STEPS, {}, "crash");
  await script.until((status) => status?.stuck !== undefined && status.stage === "scale");
  script.send("PAUSE");
  await script.until((status) => /CrashLoopBackOff.*baton resume/.test(status?.message ?? ""));
});

test("a claim whose target vanishes takes its canary away", async () => {
  const script = new Script();
  script.start(STEPS);
  await script.until(() => script.app.canaries.length > 0);
  script.app.delete({ kind: "Deployment", metadata: { name: NAME } });
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("an abort before the promotion is written keeps the held template", async () => {
  const script = new Script();
  putVersion(script.app, "v2", { paused: true });
  script.start([{ setWeight: 50 }], { change: undefined });
  await script.until((status) => status?.stage === "promote");
  await script.stall(/^PUT .*\/services\/web$/);
  for (const set of script.app.replicaSetsOf(script.app.target)) script.app.delete(set);
  script.send("ABORT");
  await script.finish();
  expect(versionOf(script.app.target)).toBe("v2");
});

test("a target that is scaled to 0 and back while an abort gives it its held template starts stable", async () => {
  const script = new Script();
  const { app } = script;
  putVersion(app, app.newVersion("unready"), { paused: true });
  script.start([], { change: undefined });
  await script.until(() => app.replicaSetsOf(app.target).length === 2);
  script.send("ABORT");
  const land = await script.stall(/^DELETE .*\/replicasets\//);
  for (const replicas of [0, 2]) {
    app.scale(replicas);
    await script.until(() => (app.get("Deployment", NAME)?.status?.replicas ?? 0) === replicas);
  }
  land();
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(app.replicaSetsOf(app.target).map(versionOf)).toEqual(["v1"]);
});

describe("a Service target", () => {
  test("is not promoted to a version with no ready pod", async () => {
    const script = new Script(SERVICE_TARGET);
    script.start([], { progressDeadline: "1m" }, "crash");
    expect((await script.finish())?.phase).toBe("Aborted");
    expect(versionOf(script.app.get("Service", PRIMARY_SERVICE))).toBe("v1");
  });

  test("keeps its owner's edit to the very version that was about to be promoted", async () => {
    const script = new Script(SERVICE_TARGET);
    script.start([], {}, "crash");
    await script.until((status) => status?.stage === "promote" && status.stuck !== undefined);
    const { selector } = script.app.get("Service", CANARY_SERVICE).spec;
    script.app.patch({ kind: "Service", metadata: { name: NAME } }, { spec: { selector } });
    await script.until((status) => status?.phase === "Superseded");
    expect(script.app.get("Service", NAME).spec.selector).toEqual(selector);
  });

  test("that vanishes during its promotion leaves the primary on the old version", async () => {
    const script = new Script(SERVICE_TARGET);
    script.start([]);
    await script.until((status) => status?.stage === "promote");
    script.app.site.lag = 5000;
    await script.until(() => versionOf(script.app.get("Service", PRIMARY_SERVICE)) === "v2");
    script.app.delete({ kind: "Service", metadata: { name: NAME } });
    expect((await script.finish())?.phase).toBe("Aborted");
    expect(versionOf(script.app.get("Service", PRIMARY_SERVICE))).toBe("v1");
  });

  test("is not promoted until the primary's endpoints have followed its selector", async () => {
    const script = new Script(SERVICE_TARGET);
    const { app } = script;
    script.start([{ setWeight: 50 }]);
    await script.until((status) => status?.stage === "promote");
    const thaw = app.site.cluster.admit((before) =>
      before?.kind === "EndpointSlice" ? { message: "frozen" } : undefined,
    );
    const frozenAt = script.sim.time.now;
    await script.until(() => script.sim.time.now > frozenAt + 60_000);
    expect(script.status).toMatchObject({ stage: "promote", message: expect.stringContaining(PRIMARY_SERVICE) });
    thaw();
    expect((await script.finish())?.phase).toBe("Succeeded");
  });

  test("keeps its route until the primary has endpoints", async () => {
    const script = new Script(SERVICE_TARGET);
    script.app.site.cluster.admit((_, after) =>
      after?.metadata.name.startsWith(`${PRIMARY_SERVICE}-`) ? { message: "exceeded quota" } : undefined,
    );
    script.start(STEPS);
    await script.until((status) => status?.stage === "prepare" && status.stuck !== undefined);
    expect(routingOf(script.app.route).weights.get(NAME)).toBe(1);
  });

  test("does not trust the endpoints of an earlier canary Service", async () => {
    const script = new Script(SERVICE_TARGET);
    const { app } = script;
    app.create({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: CANARY_SERVICE },
      spec: { selector: { app: NAME }, ports: [{ port: 80 }] },
    });
    app.site.cluster.settle();
    app.site.cluster.admit((before, after) =>
      before?.kind === "EndpointSlice" && !after ? { message: "not collected yet" } : undefined,
    );
    app.delete({ kind: "Service", metadata: { name: CANARY_SERVICE } });
    script.start(STEPS, {}, "crash");
    await script.until((status) => status?.stage === "scale" && status.stuck !== undefined);
    expect(canaryWeight(app.route)).toBe(0);
  });

  test("says how to end an abort that only the canary can serve", async () => {
    const script = new Script(SERVICE_TARGET);
    script.start([{ setWeight: 50 }], { progressDeadline: "1m" });
    await script.until((status) => status?.stage === "withdraw");
    script.app.meddle("deletion");
    script.app.delete({ kind: "Deployment", metadata: { name: "web-v1" } });
    script.send("ABORT");
    await script.until((status) => status?.message.includes(`kubectl delete service/${CANARY_SERVICE}`) ?? false);
  });
});

test("a split that is applied over is put back", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start(STEPS);
  await script.until((status) => status?.stage === "pause");
  reapply(script.app);
  await script.until(() => canaryWeight(script.app.route) === 0.2);
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("an abort that has given a held change back does not overwrite it when its hop is repeated", async () => {
  const script = new Script();
  const { app } = script;
  const [stable] = app.replicaSetsOf(app.target);
  putVersion(app, "v2", { paused: true });
  script.start([{ setWeight: 20 }], { change: undefined });
  await script.until((status) => status?.stage === "promote");
  await script.stall(TARGET_WRITE);
  app.meddle("deletion");
  if (stable)
    app.site.cluster.handle(
      { method: "DELETE", path: `/apis/apps/v1/namespaces/shop/replicasets/${stable.metadata.name}` },
      "kubectl",
    );
  script.sim.platform.traps.push(({ what, body }) =>
    script.status?.stage === "revert" && TARGET_WRITE.test(what) && JSON.stringify(body).includes(".returned")
      ? { crashAfter: true }
      : undefined,
  );
  script.send("ABORT");
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(versionOf(app.target)).toBe("v2");
});

test("a canary that has just been scaled to nothing is not taken to be ready", async () => {
  const script = new Script({ blueGreen: true, preview: true });
  const { app } = script;
  script.start([], { promotion: "rolling", strategy: { blueGreen: { previewService: "web-preview" } } });
  const land = await script.stall(/^WATCH .*\/replicasets/);
  const [canary] = app.canaries;
  app.patch(canary, { spec: { replicas: 2 } });
  await script.until(() => app.canaries[0].status?.readyReplicas === 2);
  const thaw = app.site.cluster.admit((before, after) =>
    after?.kind === "Deployment" && after.status !== before?.status ? { message: "frozen" } : undefined,
  );
  script.sim.time.after(30_000, thaw);
  await script.until((status) => status?.stage === "scale" && status.stuck !== undefined);
  expect(app.get("Service", "web-preview").spec.selector).not.toHaveProperty("pod-template-hash");
  land();
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("an abort in a terminating namespace does not let the canary's pods back in", async () => {
  const script = new Script({ blueGreen: true });
  const { app } = script;
  script.start([], { strategy: { blueGreen: { autoPromotionEnabled: false } } });
  await script.until((status) => status?.stage === "pause");
  const pinned = app.get("Service", NAME).spec.selector;
  const lingers = ({ kind, metadata }) => kind === "Pod" || kind === "ReplicaSet" || metadata.name === NAME;
  app.site.cluster.admit((before, after) => (before && !after && lingers(before) ? { message: "later" } : undefined));
  app.delete(app.releases[0]);
  app.meddle("namespace");
  app.site.cluster.handle({ method: "DELETE", path: "/api/v1/namespaces/shop" }, "kubectl");
  await script.until((status) => status === undefined);
  expect(app.get("Service", NAME).spec.selector).toEqual(pinned);
});

test("a split that is applied over just before the next shift still counts as drift", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start([{ setWeight: 20 }, { setWeight: 50 }, { pause: {} }]);
  await script.until((status) => status?.stage === "shift" && status.step === 1);
  script.app.patch(script.app.routeManifest(), { spec: script.app.routeManifest().spec });
  await script.until((status) => status?.stage === "pause");
  expect(script.status?.repairs).toHaveLength(1);
});

test("shifts that nobody disturbs count no drift", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start([
    { setWeight: 20 },
    { setWeight: 20 },
    { pause: { duration: 1 } },
    { setWeight: 0 },
    { setWeight: 100 },
  ]);
  expect(await script.finish()).toMatchObject({ phase: "Succeeded" });
  expect(script.status?.repairs).toBeUndefined();
});

test("a full PROMOTE that stops at the hold leaves traffic and pods as they are", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start([{ setWeight: 80 }, { pause: {} }, { setWeight: 0 }], { holdBeforePromotion: true });
  await script.until((status) => status?.stage === "pause");
  script.sim.request(script.app, { action: "PROMOTE", name: "web-v2", full: true });
  await script.until((status) => status?.step === 3);
  await script.sim.runFor(60_000);
  expect([canaryWeight(script.app.route), script.app.canaries[0].spec.replicas]).toEqual([0.8, 2]);
});

test("an abort keeps out a canary whose pods outlive it, past any deadline, and says how to end them", async () => {
  const script = new Script({ router: "httpRoute" });
  const { app } = script;
  script.start([{ setWeight: 20 }, { pause: {} }], { progressDeadline: "45s" });
  await script.until((status) => status?.stage === "pause");
  const pinned = app.get("Service", NAME).spec.selector;
  app.patch(app.canaries[0], {
    metadata: { finalizers: [...app.canaries[0].metadata.finalizers, "example.com/keep"] },
  });
  script.send("ABORT");
  await script.until((status) => status?.stage === "remove");
  await script.sim.runFor(300_000);
  expect(app.get("Service", NAME).spec.selector).toEqual(pinned);
  expect(script.status).toMatchObject({ phase: "Aborting", stuck: { overdue: true } });
  expect(script.status?.message).toContain(
    `kubectl delete replicaset/${script.status?.claim?.canaryReplicaSet} -n shop`,
  );
  app.delete({ kind: "ReplicaSet", metadata: { name: script.status?.claim?.canaryReplicaSet } });
  await script.until((status) => status?.phase === "Aborted");
});

test("an abort that comes as the marks come off a deleted Service target takes its primary back", async () => {
  const script = new Script(SERVICE_TARGET);
  script.start([{ setWeight: 20 }]);
  await script.until((status) => status?.stage === "unmark");
  await script.stall(/^PUT .*\/releases\/web-v2$/);
  script.app.meddle("deletion");
  script.app.delete({ kind: "Service", metadata: { name: NAME } });
  script.send("ABORT");
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(versionOf(script.app.get("Service", PRIMARY_SERVICE))).toBe("v1");
});

test("a Service target that is back on the spec of an aborted Release's stable holds no edit", async () => {
  const script = new Script(SERVICE_TARGET);
  script.start([{ pause: {} }]);
  await script.until((status) => status?.phase === "Paused");
  script.send("ABORT");
  await script.finish();
  expect(TARGETS.Service.holdsEdit(script.app.target as never, script.app.releases)).toBe(false);
});

test("a full PROMOTE does not outlive a Release that ends before its claim", async () => {
  const script = new Script();
  script.start([{ pause: {} }], { paused: true });
  await script.until((status) => status?.phase === "Paused");
  const [release] = script.app.releases;
  const { orders } = retry(withStatus(release, { orders: { full: true } }), script.sim.time.now).status;
  expect(orders.full).toBeUndefined();
});

test("a Release that ships after a newer one was aborted is the last to have shipped", async () => {
  const script = new Script();
  const { app, sim } = script;
  script.start([{ pause: { duration: 60 } }]);
  await script.until((status) => status?.stage === "pause");
  const newer = { ...app.releases[0].spec, change: changeTo(app.shape, app.newVersion()) };
  sim.request(app, { action: "START", name: "web-v3", spec: newer });
  await script.until(() => app.releases[1]?.status?.stage === "pause");
  sim.request(app, { action: "ABORT", name: "web-v3" });
  await script.until(() => app.releases[1]?.status?.stage === "done");
  const [older, aborted] = app.releases;
  const stageSince = new Date(Date.parse(aborted.status.stageSince) + 60_000).toISOString();
  const shipped = { ...older, status: { ...older.status, stageSince, ending: { phase: "Succeeded" } } };
  expect(versionOf(lastReleased([older, aborted]))).toBe("v1");
  expect(versionOf(lastReleased([shipped, aborted]))).toBe("v2");
});
