// A hand-over that is interrupted before each of its writes.

import { describe, expect, test } from "vitest";
import { TARGETS } from "../../shared/core/targets/index.ts";
import { NAME, versionOf } from "./scenarios/manifests.ts";
import { Script } from "./script.ts";

const TARGET = /^PUT .*\/deployments\/web$/;
const MOVE = /^PUT .*\/replicasets\//;

/** Holds one of the three writes of a routed hand-over of two pods in four. */
async function stalledAt(write: "template" | "move" | "unpause", noHistory = false) {
  const script = new Script({ replicas: 4, router: "httpRoute", budget: true, noHistory });
  script.start([{ setWeight: 50 }]);
  await script.until((status) => status?.stage === "promote");
  if (write === "unpause") (await script.stall(MOVE))();
  const land = await script.stall(write === "move" ? MOVE : TARGET);
  return { script, land };
}

/** The target's live ReplicaSets, and whether it is paused. */
function stateOf({ app }: Script): unknown[] {
  const live = app.replicaSetsOf(app.target).filter(({ spec }) => spec.replicas > 0);
  return [...live.map((set) => `${set.spec.replicas} of ${versionOf(set)}`), app.get("Deployment", NAME)?.spec.paused];
}

describe.each(["template", "move", "unpause"] as const)("with the %s stalled", (write) => {
  test("another hop finishes with the canary's pods", async () => {
    const { script, land } = await stalledAt(write);
    const tested = script.app.list("Pod").filter((pod) => versionOf(pod) === "v2");
    await script.until((status) => status?.phase === "Succeeded");
    land();
    await script.finish();
    expect(stateOf(script)).toEqual(["4 of v2", undefined]);
    expect(tested.map(({ metadata }) => versionOf(script.app.get("Pod", metadata.name)))).toEqual(["v2", "v2"]);
  });

  test("an abort wins, though the write lands after it", async () => {
    const { script, land } = await stalledAt(write);
    script.send("ABORT");
    await script.until((status) => status?.abortedAt !== undefined);
    land();
    expect((await script.finish())?.phase).toBe("Aborted");
    expect(stateOf(script)).toEqual(["4 of v1", undefined]);
  });

  test("a retry after an abort hands over too", async () => {
    const { script } = await stalledAt(write);
    script.send("ABORT");
    await script.until((status) => status?.phase === "Aborted");
    await script.sim.runFor(5000);
    script.send("RESUME");
    await script.until((status) => status?.phase === "Succeeded");
    expect(script.app.get("ReplicaSet", script.status?.claim?.canaryReplicaSet ?? "")?.spec.replicas).toBe(4);
    await script.finish();
  });

  test.each([1, 9])("the target is scaled to %i meanwhile", async (replicas) => {
    const { script, land } = await stalledAt(write);
    script.app.scale(replicas);
    land();
    expect((await script.finish())?.phase).toBe("Succeeded");
    expect(stateOf(script)).toEqual([`${replicas} of v2`, undefined]);
  });

  test("the sweep leaves one version running if the Release is deleted by force", async () => {
    const { script } = await stalledAt(write, true);
    const [release] = script.app.releases;
    script.app.delete(release);
    script.app.patch(release, { metadata: { finalizers: null } });
    await script.finish();
    expect(stateOf(script)).toEqual([write === "template" ? "4 of v1" : "4 of v2", undefined]);
  });
});

test("a canary that is larger than the target is not handed over", async () => {
  const script = new Script({ replicas: 1 });
  script.start([{ setWeight: 50 }], { minCanaryReplicas: 2 });
  const status = await script.finish();
  expect(status?.phase).toBe("Succeeded");
  expect(script.app.get("ReplicaSet", status?.claim?.canaryReplicaSet ?? "")).toBeUndefined();
});

test("with no route, an abort from 100% shrinks the canary as a stable that was shrunk grows back", async () => {
  const script = new Script({ replicas: 8, autoscaler: "requests" });
  script.start([{ setWeight: 100 }, { pause: {} }]);
  await script.until((status) => status?.phase === "Paused");
  script.app.scale(2);
  await script.until((status) => status?.pods?.stable.ready === 2);
  expect(script.status?.pods?.canary.desired).toBe(8);
  script.send("ABORT");
  await script.until((status) => /keeps 68% while .* 2 of 8 pods are ready/.test(status?.message ?? ""));
  expect(script.app.canaries[0].spec.replicas).toBe(6);
  script.app.scale(8);
  const began = script.sim.time.now;
  await script.until((status) => status?.stage === "drain");
  expect(script.sim.time.now - began).toBeLessThan(5000);
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("an abort ends even if the autoscaler never asks for more pods", async () => {
  const script = new Script({ replicas: 8, autoscaler: "requests", router: "httpRoute" });
  script.start([{ setWeight: 50 }, { pause: {} }]);
  await script.until((status) => status?.phase === "Paused");
  script.app.scale(4);
  await script.until((status) => status?.pods?.stable.ready === 4);
  script.send("ABORT");
  const began = script.sim.time.now;
  await script.until((status) => status?.stage === "drain");
  expect((script.sim.time.now - began) / 1000).toSatisfy((seconds: number) => seconds > 60 && seconds < 150);
});

test("a promotion beside a shrunken stable keeps the canary until the target has grown back", async () => {
  const script = new Script({ replicas: 8, autoscaler: "requests", router: "httpRoute" });
  script.start([{ setWeight: 50 }, { pause: {} }]);
  await script.until((status) => status?.phase === "Paused");
  script.app.scale(4);
  await script.until((status) => status?.pods?.stable.ready === 4);
  script.send("PROMOTE");
  await script.until((status) => status?.withdrawal?.weight === 37);
  expect(script.status?.pods).toMatchObject({ stable: { ready: 4 }, canary: { ready: 4 } });
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("an abort keeps the pin until the target has stopped the pods that it was handed", async () => {
  const { script, land } = await stalledAt("unpause");
  land();
  await script.until(() => stateOf(script).at(-1) === undefined);
  const { status, app } = script;
  const set = app.get("ReplicaSet", status.claim.canaryReplicaSet);
  const release = { ...app.releases[0], status: { ...status, ending: { phase: "Aborted" } } };
  const observed = { target: app.target, replicaSets: [{ ...set, spec: { ...set.spec, replicas: 0 } }] };
  const remains = (canaryPods) => TARGETS.Deployment.pods.canaryRemains(release, { ...observed, canaryPods }, false, 0);
  expect([remains(app.list("Pod"))?.on, remains([])]).toEqual(["pods", undefined]);
});
