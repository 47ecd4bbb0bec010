// Cases that a seed has found, or that few seeds reach.

import { expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { ownersStrategy } from "../../../shared/core/targets/in-place/strategy.ts";
import { isReady } from "../../model/kinds.ts";
import { restore } from "../actors/archivist.ts";
import { putVersion } from "../actors/developer.ts";
import { reapply, restartPods } from "../actors/outsider.ts";
import { runningVersions } from "../checkers/rollouts.ts";
import { LIMIT, modelQuery } from "../engine/probes.ts";
import { modelJob } from "../scenarios/analyses.ts";
import { versionOf } from "../scenarios/manifests.ts";
import { changeTo } from "../scenarios/specs.ts";
import { Script } from "../script.ts";

const KINDS = ["StatefulSet", "DaemonSet"] as const;
const HOLD = [{ setWeight: 50 }, { pause: {} }];
const steps = (...list: object[]) => ({ strategy: { canary: { steps: list } } });

function tearOff({ app }: Script): void {
  const [release] = app.releases;
  app.delete(release);
  app.patch(release, { metadata: { finalizers: null } });
}

/** As a full quota does. Returns a way to end that. */
function refuseNewPods({ app }: Script): () => void {
  return app.site.cluster.admit((before, after) =>
    !before && after?.kind === "Pod" ? { status: 403, message: "quota" } : undefined,
  );
}

function replaceWithoutMarks({ app }: Script): void {
  app.meddle("marks");
  const metadata = { ...app.target.metadata, labels: {}, annotations: {} };
  app.replace({ ...app.target, metadata, spec: { ...app.target.spec, updateStrategy: app.ownersStrategy } });
}

test.for(KINDS)("a %s runs a Job that comes before any weight", async (kind) => {
  const script = new Script({ kind, inPlace: {} });
  script.start([{ analysis: { metrics: [{ name: "smoke", ...modelJob("smoke", "good") }] } }, { setWeight: 50 }]);
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test.for(KINDS)("a newer Release takes a %s over from one that is paused", async (kind) => {
  const script = new Script({ kind, inPlace: {} });
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  const spec = { target: { kind, name: "web" }, change: changeTo(script.app.shape, script.app.newVersion()) };
  script.sim.request(script.app, { action: "START", name: "web-v3", spec: { ...spec, ...steps({ setWeight: 50 }) } });
  expect((await script.finish())?.phase).toBe("Superseded");
  expect(runningVersions(script.app)).toEqual(["v3"]);
});

test("the fix ships to a StatefulSet whose only pod is stuck in a rollout of its own", async () => {
  const script = new Script({ kind: "StatefulSet", replicas: 1, inPlace: {} });
  putVersion(script.app, script.app.newVersion("crash"));
  await script.sim.runFor(MINUTE);
  script.start([{ setWeight: 100 }]);
  const status = await script.finish();
  expect([status?.phase, versionOf(status?.templates?.stable)]).toEqual(["Succeeded", "v1"]);
  expect(runningVersions(script.app)).toEqual(["v3"]);
});

test.for([{ type: "OnDelete" }, { type: "RollingUpdate", rollingUpdate: { partition: 2 } }])(
  "a new trigger releases the edit that a StatefulSet holds by its own $type",
  async (updateStrategy) => {
    const script = new Script({ kind: "StatefulSet", inPlace: { spec: { updateStrategy }, admission: true } });
    const { app } = script;
    putVersion(app, app.newVersion());
    await script.sim.runFor(MINUTE);
    const strategy = { canary: { steps: [{ setWeight: 50 }] } };
    const spec = { target: { kind: "StatefulSet", name: "web" }, trigger: "onTemplateChange", strategy };
    app.create({ apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: "web" }, spec });
    await script.finish();
    expect(app.releases.map(({ status }) => status?.phase)).toEqual(["Succeeded"]);
    expect(runningVersions(app)).toEqual(["v2"]);
    expect(app.target?.spec.updateStrategy).toEqual(updateStrategy);
  },
);

test.for(KINDS)("the sweep takes a %s back from a promotion that has lost its Release and is stuck", async (kind) => {
  const script = new Script({ kind, inPlace: {} });
  script.start([], {}, "unready");
  await script.until(() => runningVersions(script.app).length === 2);
  tearOff(script);
  await script.finish();
  expect([versionOf(script.app.target), ...runningVersions(script.app)]).toEqual(["v1", "v1"]);
});

test("the sweep starts no pod on a rejected version that Kubernetes had made current", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: { spec: { updateStrategy: { type: "RollingUpdate" } } } });
  script.start([{ setWeight: 100 }, { pause: {} }]);
  await script.until((status) => status?.stage === "pause");
  script.send("ABORT");
  await script.until((status) => status?.abortedAt !== undefined);
  script.app.site.lag = 1000;
  tearOff(script);
  await script.sim.runUntil(() => script.app.target?.metadata.labels?.["baton.dev/hold"] === "returned");
  expect(script.app.list("Pod").map(versionOf)).toEqual(["v1", "v1"]);
  await script.finish();
});

test("a Release names the budget that holds up the clean-up after an earlier one", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: { budget: { maxUnavailable: 1 } } });
  const allow = (maxUnavailable: number) => {
    script.app.meddle("budget");
    script.app.patch({ kind: "PodDisruptionBudget", metadata: { name: "web" } }, { spec: { maxUnavailable } });
  };
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  allow(0);
  tearOff(script);
  script.start([{ setWeight: 50 }]);
  await script.until((status) =>
    /^Cleaning up .* PodDisruptionBudget shop\/web allows no disruption/.test(status?.message ?? ""),
  );
  allow(1);
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("a restart during a DaemonSet's abort does not cost it the edit that caused the abort", async () => {
  const script = new Script({ kind: "DaemonSet", inPlace: {} });
  const { app } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  putVersion(app, app.newVersion());
  await script.until((status) => status?.stage === "revert" && versionOf(app.target) === "v1");
  restartPods(app, 1);
  await script.until((status) => status?.phase === "Superseded");
  expect([versionOf(app.target), app.target?.spec.template.metadata.annotations]).toEqual(["v3", { restartedAt: "1" }]);
});

/** A StatefulSet of four, of which its owner has moved these pods to the template that it holds. */
async function begunByHand(moved: readonly number[], shape = {}): Promise<Script> {
  const inPlace = { spec: { updateStrategy: { type: "OnDelete" } } };
  const script = new Script({ kind: "StatefulSet", replicas: 4, inPlace, ...shape });
  putVersion(script.app, script.app.newVersion());
  await script.sim.runFor(MINUTE);
  for (const index of moved) script.app.delete({ kind: "Pod", metadata: { name: `web-${index}` } });
  await script.sim.runFor(MINUTE);
  return script;
}

test("pods that their owner has moved to the new version keep it through a smaller step", async () => {
  const script = await begunByHand([1, 2, 3]);
  const before = script.app.list("Pod");
  script.start([{ setWeight: 25 }, { pause: {} }], { change: undefined });
  await script.until((status) => status?.stage === "pause");
  expect(script.app.list("Pod")).toEqual(before);
  script.send("PROMOTE");
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test.for([
  [/web-0 runs the new version while a higher ordinal does not/, [0], {}, { change: undefined }],
  [/web-3 already runs .* first release that template/, [3], {}, {}],
  [/web-3 already runs .* with no router/, [3], { router: "httpRoute" }, { change: undefined }],
])("a Release that would take such pods back is refused with %s", async ([reason, moved, shape, settings]) => {
  const script = await begunByHand(moved, shape);
  script.start(HOLD, settings);
  expect(await script.finish()).toBeUndefined();
  expect(script.sim.transcript?.join("\n")).toMatch(reason);
});

const HEADER = { setHeaderRoute: { name: "testers", match: { header: { name: "x-canary", value: "yes" } } } };
const ROUTED = { kind: "StatefulSet", router: "httpRoute" };
const SURGE_ONLY = { updateStrategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } } };

test.for([
  [/blueGreen: needs both versions at full size/, { kind: "DaemonSet" }, { strategy: { blueGreen: {} } }],
  [/keepCanary: a StatefulSet's own pods are replaced/, ROUTED, { keepCanary: true }],
  [/setCanaryScale: .* the weight says how many/, ROUTED, steps({ setCanaryScale: { replicas: 1 } })],
  [/setMirrorRoute: .* each request twice/, ROUTED, steps({ setMirrorRoute: { percent: 100 } })],
  [/steps.*: would replace the only pod/, { ...ROUTED, replicas: 1 }, steps(HEADER)],
  [/steps.*: lowers the weight/, ROUTED, steps({ setWeight: 50 }, { setWeight: 10 })],
  [/service: Service shop\/peers governs StatefulSet/, ROUTED, { service: "peers" }],
  [
    /router: a DaemonSet's pods serve their own nodes/,
    { kind: "DaemonSet" },
    { router: { httpRoute: { name: "web" } } },
  ],
  [/has maxUnavailable 0/, { kind: "DaemonSet", inPlace: { spec: SURGE_ONLY } }, {}],
  [/give it minAvailable as a number/, { kind: "DaemonSet", inPlace: { budget: { maxUnavailable: 1 } } }, {}],
  [/has another nodeSelector/, { kind: "DaemonSet" }, { change: { patch: { spec: { nodeSelector: { a: "b" } } } } }],
])("refuses with %s, and writes nothing", async ([reason, shape, settings]) => {
  const script = new Script({ inPlace: {}, ...shape });
  const before = script.app.objects;
  script.start(HOLD, settings);
  await script.finish();
  expect(script.sim.transcript?.join("\n")).toMatch(reason);
  expect([script.app.releases, script.app.objects]).toEqual([[], before]);
});

test("an edit of a StatefulSet that has been scaled to 0 does not keep its abort from ending", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: {} });
  const { app, sim } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  app.scale(0);
  await sim.runFor(MINUTE);
  putVersion(app, app.newVersion());
  await sim.runFor(5 * MINUTE);
  expect([script.status?.phase, versionOf(app.target)]).toEqual(["Superseded", "v3"]);
});

/** A StatefulSet with a partition of its owner's, whose every pod has run the new version. */
async function pastItsPartition(): Promise<Script> {
  const spec = { updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 1 } } };
  const script = new Script({ kind: "StatefulSet", replicas: 1, inPlace: { spec } });
  script.start([{ setWeight: 100 }, { pause: {} }], { progressDeadline: "45s" });
  await script.until((status) => status?.stage === "pause");
  return script;
}

test("an overdue abort does not give a partition back while the pod below it is missing", async () => {
  const script = await pastItsPartition();
  const [pod] = script.app.pods;
  script.app.patch(pod, { metadata: { finalizers: ["example.com/slow-to-stop"] } });
  script.send("ABORT");
  await script.sim.runFor(3 * MINUTE);
  script.app.patch(pod, { metadata: { finalizers: null } });
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(runningVersions(script.app)).toEqual(["v1"]);
  expect(script.app.target.spec.updateStrategy.rollingUpdate.partition).toBe(1);
});

test.for([0, 1])(
  "an abort whose stable pod never gets ready, with %i missing behind it, ends under OnDelete",
  async (missing) => {
    const script = await pastItsPartition();
    const { app, sim } = script;
    sim.changeListeners.push(({ object, after }) => {
      if (object.kind !== "Pod" || !after || script.status?.stage === "done" || !isReady(after)) return;
      app.meddle("pods");
      sim.time.after(0, () => app.site.cluster.setReady(after, false));
    });
    script.send("ABORT");
    await script.until(() => app.pods.some((pod) => versionOf(pod) === "v1" && !isReady(pod)));
    await sim.runFor(10 * SECOND);
    app.patch(app.target, { spec: { replicas: app.target.spec.replicas + missing } });
    await script.until((status) => status?.phase === "Aborted");
    expect(script.status?.message).toMatch(/stays under OnDelete.*"partition":1/);
    app.delete(app.pods[0]);
    await sim.runFor(MINUTE);
    expect(runningVersions(app)).toEqual(["v1"]);
  },
);

test.for(["StatefulSet", "Deployment"])(
  "a trigger releases the edit to a %s whose superseded Release is deleted as it ends",
  async (kind) => {
    const script = new Script(kind === "Deployment" ? {} : { kind, inPlace: { admission: true } });
    const { app } = script;
    const spec = { target: { kind, name: "web" }, trigger: "onTemplateChange", ...steps({ setWeight: 50 }) };
    app.create({ apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: "web" }, spec });
    await script.sim.runFor(2 * MINUTE);
    script.start(HOLD);
    await script.until((status) => status?.stage === "pause");
    putVersion(app, app.newVersion());
    await script.until((status) => status?.stage === "remove");
    await script.until(() => app.target.metadata.labels[HOLD_LABEL] === "returned");
    await script.stall(/^POST .*\/releases$/);
    app.delete(app.releases[0]);
    await script.finish();
    expect(runningVersions(app)).toEqual(["v3"]);
  },
);

/** Every pod runs the new version when the Release vanishes and the template is edited. */
async function editAfterTearingOff(script: Script): Promise<void> {
  script.start([{ setWeight: 100 }, { pause: {} }]);
  await script.until((status) => status?.stage === "pause");
  tearOff(script);
  putVersion(script.app, script.app.newVersion());
  await script.finish();
}

test("the sweep holds an edit to a DaemonSet that has lost its Release and stable's revision", async () => {
  const script = new Script({ kind: "DaemonSet", inPlace: { spec: { revisionHistoryLimit: 0 } } });
  const { app } = script;
  await editAfterTearingOff(script);
  expect([versionOf(app.target), runningVersions(app)]).toEqual(["v3", ["v2"]]);
});

test("an abort that first records someone's edit does not yet count a stalled shift as fenced off", async () => {
  const script = new Script({ ...ROUTED, replicas: 3, inPlace: { admission: true } });
  const { app, sim } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "scale");
  const land = await script.stall(/^PUT .*\/httproutes\/web$/);
  sim.changeListeners.push(({ entry }) => entry?.release.status?.abortedAt && land());
  putVersion(app, app.newVersion());
  script.send("ABORT");
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("a claim is made anew if every pod has got a held template before the target is marked", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: { spec: { updateStrategy: { type: "OnDelete" } } } });
  const { app, sim } = script;
  putVersion(app, app.newVersion());
  await sim.runFor(MINUTE);
  script.start(HOLD, { change: undefined });
  await script.until(() => app.releases.length > 0);
  const land = await script.stall(/^PUT .*\/releases\/web-v2\/status$/);
  app.meddle("pods");
  for (const pod of app.pods) app.delete(pod);
  await sim.runFor(5000);
  land();
  await script.until((status) => status?.stage === "pause" || status?.stage === "done");
  expect(versionOf(script.status?.templates?.stable)).toBe("v2");
});

test("an abort before the claim does not say that it holds a rollout of the owner's", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: {} });
  putVersion(script.app, script.app.newVersion("crash"));
  script.start(HOLD, { change: undefined });
  await script.until((status) => status?.stage === "mark");
  await script.stall(/^PUT .*\/statefulsets\/web$/);
  script.send("ABORT");
  await script.until((status) => status?.stage === "done");
  expect(script.status?.message).toContain(
    "has its own updateStrategy, which rolls out a template that has not passed",
  );
});

test.for(KINDS)("a %s's next pod waits until the last has been ready for minReadySeconds", async (kind) => {
  const script = new Script({ kind, inPlace: { spec: { minReadySeconds: 60 } } });
  await script.sim.runFor(2 * MINUTE);
  script.start([{ setWeight: 100 }]);
  await script.until((status) => /to stay ready for minReadySeconds/.test(status?.message ?? ""));
  expect(script.app.pods.map(versionOf).sort()).toEqual(["v1", "v2"]);
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("a turn that stalls in one eviction makes no other once an abort has overtaken it", async () => {
  const updateStrategy = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 3 } };
  const script = new Script({ kind: "DaemonSet", replicas: 4, inPlace: { spec: { updateStrategy } } });
  const uids = () => script.app.pods.map(({ metadata }) => metadata.uid);
  const before = uids();
  script.start([]);
  const land = await script.stall(/^POST .*\/eviction$/);
  script.send("ABORT");
  await script.until((status) => status?.abortedAt !== undefined);
  land();
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(uids().filter((uid) => before.includes(uid))).toHaveLength(3);
});

test("the sweep gives the strategy back to a StatefulSet whose pods have all got an edit since its Release vanished", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: {} });
  const { app } = script;
  await editAfterTearingOff(script);
  expect([runningVersions(app), app.target.spec.updateStrategy]).toEqual([["v3"], app.ownersStrategy]);
});

test("an owner who goes back to an earlier edit during an abort keeps that one", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: { admission: true } });
  const { app, sim } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  const [first, second] = [app.newVersion(), app.newVersion()];
  putVersion(app, first);
  await script.until(() => app.target.metadata.labels[HOLD_LABEL] === "reverting");
  putVersion(app, second);
  await script.until((status) => versionOf(status?.templates?.edited) === second);
  putVersion(app, first);
  await sim.runFor(5 * MINUTE);
  await script.until((status) => status?.stage === "done");
  expect(versionOf(app.target)).toBe(first);
});

test("the sweep keeps an owner's partition back until the last pod of a promotion has been made", async () => {
  const updateStrategy = { type: "RollingUpdate", rollingUpdate: { partition: 2 } };
  const script = new Script({ kind: "StatefulSet", inPlace: { spec: { updateStrategy } } });
  const { app, sim } = script;
  const mend = app.site.cluster.admit((before, after) =>
    !before && after?.kind === "Pod" && after.metadata.name === "web-0" ? { status: 403, message: "quota" } : undefined,
  );
  script.start([]);
  await script.until(() => app.target.spec.updateStrategy.rollingUpdate.partition === 1);
  tearOff(script);
  await sim.runFor(5 * MINUTE);
  mend();
  await script.finish();
  expect([runningVersions(app), app.target.spec.updateStrategy]).toEqual([["v2"], updateStrategy]);
});

test("the sweep leaves an edit that no partition can hold, and replaces no pod with it", async () => {
  const script = new Script({ kind: "StatefulSet", replicas: 3, inPlace: { admission: true } });
  const { app, sim } = script;
  script.start([{ setWeight: 100 }, { pause: {} }]);
  await script.until((status) => status?.stage === "pause");
  await sim.runFor(MINUTE);
  const mend = refuseNewPods(script);
  app.delete(app.pods.find((pod) => pod.metadata.name === "web-0"));
  tearOff(script);
  putVersion(app, app.newVersion());
  await sim.runFor(5 * MINUTE);
  mend();
  await script.finish();
  expect([versionOf(app.target), app.target.spec.updateStrategy.type]).toEqual(["v3", "OnDelete"]);
  expect(app.pods.map(versionOf).sort()).toEqual(["v2", "v2", "v3"]);
});

test("a restored Release does not say that its version runs, once a rollout that is stuck has replaced its only pod", async () => {
  const script = new Script({ kind: "StatefulSet", replicas: 1, inPlace: {} });
  const { app, sim } = script;
  script.start([]);
  await script.until((status) => status?.phase === "Succeeded");
  const [backup] = app.releases;
  app.delete(backup);
  putVersion(app, app.newVersion("crash"));
  await sim.runFor(MINUTE);
  restore(app, backup);
  await script.until((status) => status?.stage === "done");
  expect(script.status?.phase).toBe("Superseded");
});

test("stable's last pod does not go in the turn that puts back a pin which an apply has removed", async () => {
  const script = new Script({ ...ROUTED, inPlace: {} });
  script.start([{ setWeight: 25 }, { pause: { duration: 30 } }, { setWeight: 80 }]);
  await script.until((status) => status?.stage === "pause");
  const land = await script.stall(/^SEND scale-canary/);
  reapply(script.app);
  await script.sim.runFor(SECOND);
  land();
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("a new trigger releases an edit back to the revision that OnDelete has left current", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: { spec: { updateStrategy: { type: "OnDelete" } } } });
  const { app, sim } = script;
  putVersion(app, app.newVersion());
  await sim.runFor(SECOND);
  for (const pod of app.pods) app.delete(pod);
  await sim.runFor(MINUTE);
  putVersion(app, "v1");
  const target = { kind: "StatefulSet", name: "web" };
  const spec = { target, trigger: "onTemplateChange", ...steps({ setWeight: 50 }) };
  app.create({ apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: "web" }, spec });
  await sim.runFor(5 * MINUTE);
  await script.finish();
  expect([app.releases.map(({ status }) => status.phase), runningVersions(app)]).toEqual([["Succeeded"], ["v1"]]);
});

test("an edit that comes while a claim mends a stuck rollout reaches no pod before its steps", async () => {
  const script = new Script({ kind: "StatefulSet", replicas: 3, inPlace: { spec: { minReadySeconds: 30 } } });
  const { app, sim } = script;
  await sim.runFor(MINUTE);
  putVersion(app, app.newVersion());
  await script.until(() => app.readyOn("v2").length === 3);
  putVersion(app, app.newVersion("crash"));
  await sim.runFor(2 * MINUTE);
  const mend = refuseNewPods(script);
  script.start(HOLD);
  await script.until((status) => status?.stage === "mark" && app.pods.length === 2);
  const edit = app.newVersion();
  putVersion(app, edit);
  script.send("ABORT");
  await sim.runFor(10 * SECOND);
  mend();
  expect((await script.finish())?.phase).toBe("Aborted");
  expect([versionOf(app.target), runningVersions(app)]).toEqual([edit, ["v2"]]);
});

test("a pod that the owner's partition moves while the claim is made keeps the new version", async () => {
  const updateStrategy = { type: "RollingUpdate", rollingUpdate: { partition: 2 } };
  const script = new Script({ kind: "StatefulSet", replicas: 4, inPlace: { spec: { updateStrategy } } });
  const { app } = script;
  putVersion(app, app.newVersion("slow"));
  await script.until(() => app.pods.filter((pod) => versionOf(pod) === "v2slow").length === 2);
  script.start([{ setWeight: 25 }, { pause: {} }], { change: undefined });
  await script.until((status) => status?.stage === "pause");
  await script.sim.runFor(MINUTE);
  expect(
    app
      .readyOn("v2slow")
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(["web-2", "web-3"]);
});

test("a Release is Stalled while the pods of one that has vanished cannot go back", async () => {
  const script = new Script({ kind: "DaemonSet", inPlace: { budget: { minAvailable: 1 } } });
  const { app, sim } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  app.meddle("budget");
  app.patch(app.list("PodDisruptionBudget")[0], { spec: { minAvailable: 2 } });
  tearOff(script);
  script.start(HOLD, { progressDeadline: "45s" });
  await sim.runFor(3 * MINUTE);
  expect(script.status?.message).toMatch(/earlier Release left .* allows no disruption/);
  expect(script.status?.conditions).toContainEqual(expect.objectContaining({ type: "Stalled", status: "True" }));
});

test("an edit that an incomplete claim has set aside is put back, though the marks are wiped", async () => {
  const script = new Script({ kind: "DaemonSet", inPlace: {} });
  const { app, sim } = script;
  script.start([{ setWeight: 50 }]);
  await script.until(() => app.target.metadata.labels?.[HOLD_LABEL] === "paused");
  const edit = app.newVersion();
  putVersion(app, edit);
  await script.until(() => app.target.metadata.labels[HOLD_LABEL] === "reverting");
  app.meddle("marks");
  app.patch(app.target, { metadata: { labels: null } });
  await sim.runFor(MINUTE);
  await script.finish();
  expect(runningVersions(app)).toEqual([edit]);
});

test("the abort of an incomplete claim gives the strategy back, though the marks are wiped", async () => {
  const script = new Script({ kind: "StatefulSet", inPlace: {} });
  const { app } = script;
  script.start(HOLD);
  await script.until(() => app.target.metadata.labels?.[HOLD_LABEL] === "paused");
  await script.stall(/^PUT .*\/releases\/web-v2\/status$/);
  script.send("ABORT");
  await script.until(() => app.target.metadata.labels[HOLD_LABEL] === "reverting");
  app.meddle("marks");
  app.patch(app.target, { metadata: { labels: null } });
  await script.until((status) => status?.stage === "done");
  expect([versionOf(app.target), app.target.spec.updateStrategy]).toEqual(["v1", app.ownersStrategy]);
});

test("a promotion ends though a scale-down is stuck on two pods that are not ready", async () => {
  const spec = { podManagementPolicy: "OrderedReady" };
  const script = new Script({ kind: "StatefulSet", replicas: 3, inPlace: { spec } });
  const { app } = script;
  script.start([{ setWeight: 50 }, { pause: {} }]);
  await script.until((status) => status?.stage === "pause");
  app.meddle("pods");
  for (const pod of app.pods) if (pod.metadata.name !== "web-0") app.site.cluster.setReady(pod, false);
  app.scale(1);
  await script.sim.runFor(10 * SECOND);
  script.send("PROMOTE");
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("no window passes in which an apply took the canary's traffic, though the next pod's weight hides that", async () => {
  const script = new Script({ kind: "StatefulSet", replicas: 3, router: "httpRoute", inPlace: {} });
  const { app, sim } = script;
  const analysis = {
    interval: 10,
    metrics: [{ name: "latency", provider: "prompt", query: modelQuery("latency", "good", "value"), max: LIMIT }],
  };
  script.start([], { strategy: { canary: { steps: [{ setWeight: 50 }, { setWeight: 100 }], analysis } } });
  await script.until(() => app.readyOn("v2").length === 2 && app.readyOn("v1").length === 0);
  const land = await script.stall(/^GET /);
  reapply(app);
  await sim.runFor(30 * SECOND);
  expect(app.readyOn("v2")).toHaveLength(3);
  land();
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test.for(KINDS)(
  "a %s gets its strategy back if the marks are wiped before an incomplete claim is aborted",
  async (kind) => {
    const script = new Script({ kind, inPlace: { admission: true } });
    const { app } = script;
    script.start(HOLD);
    await script.until(() => app.target.metadata.labels?.[HOLD_LABEL] === "paused");
    await script.stall(/^PUT .*\/releases\/web-v2\/status$/);
    replaceWithoutMarks(script);
    expect(app.target.spec.updateStrategy).not.toEqual(app.ownersStrategy);
    script.send("ABORT");
    expect((await script.finish())?.phase).toBe("Aborted");
    expect(app.target.spec.updateStrategy).toEqual(app.ownersStrategy);
  },
);

test("an overdue abort keeps an edit from a DaemonSet's missing pod, though another never gets ready", async () => {
  const script = new Script({ kind: "DaemonSet", replicas: 3, inPlace: {} });
  const { app, sim } = script;
  script.start([{ setWeight: 30 }, { pause: {} }], { progressDeadline: "45s" });
  await script.until((status) => status?.stage === "pause");
  putVersion(app, app.newVersion());
  await script.until(() => app.target.metadata.labels[HOLD_LABEL] === "reverting" && app.readyOn("v2").length === 0);
  const mend = refuseNewPods(script);
  app.meddle("pods");
  app.site.cluster.setReady(app.readyOn("v1")[0], false);
  await sim.runFor(3 * MINUTE);
  expect([script.status?.stage, app.pods.length]).toEqual(["revert", 2]);
  mend();
  await script.until((status) => status?.stage === "done");
  expect(app.pods.map(versionOf)).toEqual(["v1", "v1", "v1"]);
});

test("a partition that an incomplete claim has set is not taken for the owner's once the marks are wiped", async () => {
  const script = new Script({ kind: "StatefulSet", replicas: 4, inPlace: { admission: true } });
  const { app, sim } = script;
  putVersion(app, app.newVersion("crash"));
  await sim.runFor(MINUTE);
  script.start(HOLD, { change: undefined, progressDeadline: "45s" });
  await script.until(() => app.target.spec.updateStrategy.rollingUpdate.partition === 3);
  replaceWithoutMarks(script);
  expect(app.target.spec.updateStrategy.rollingUpdate.partition).toBe(3);
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(ownersStrategy(app.target)).toEqual(app.ownersStrategy);
});

test.for(KINDS)("an abort removes no pod of a %s until its controller has seen the way back", async (kind) => {
  const script = new Script({ kind, replicas: 4, inPlace: {} });
  const { app, sim } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  const stalled = vi.spyOn(app.site.cluster, "perform").mockImplementation(() => {});
  script.send("ABORT");
  await sim.runFor(10 * SECOND);
  expect(script.status?.message).toMatch(/Waiting for Kubernetes to take in the last edit/);
  expect(app.pods.filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
  expect(app.readyOn("v2")).toHaveLength(2);
  stalled.mockRestore();
  expect((await script.finish())?.phase).toBe("Aborted");
});
