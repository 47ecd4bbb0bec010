import { expect } from "vitest";
import { canary, deployment, holdAt, releaseDocument } from "../fixtures/workloads.ts";
import { chooseWay } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const times = (count, image) => Array(count).fill(image);

test("a paused Deployment that holds its new template is released and unpaused", async ({ shop }) => {
  await shop.deploy();
  await shop.apply(deployment({ image: "web:2", spec: { paused: true } }));
  await shop.start("v2", canary([{ setWeight: 20 }], { change: undefined }));
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(times(4, "web:2"));
  await shop.expectNoTrace();
});

test("a held template that is rejected stays held, and the message says how to go on", async ({ shop }) => {
  await shop.deploy();
  await shop.apply(deployment({ image: "web:crash", spec: { paused: true } }));
  await shop.start("v2", canary([{ setWeight: 20 }], { change: undefined, progressDeadline: 3 }));
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/stays paused on its old pods.*baton resume v2/);
  expect(await shop.served()).toEqual(times(4, "web:1"));
  await shop.expectNoTrace({ paused: true });
});

test("a Release made with kubectl is found by the sweep, and cannot be edited", async ({ shop }) => {
  await shop.deploy();
  const patch = { spec: { containers: [{ name: "app", image: "web:2" }] } };
  await shop.apply(releaseDocument("v2", canary(holdAt(20), { change: { patch } })));
  await shop.paused("v2");
  for (const spec of [
    { drain: 5 },
    { maxGap: "1h" },
    { change: null },
    { change: { patch: { spec: { hostname: "x" } } } },
  ]) {
    await expect(shop.patch("Release", "v2", { spec })).rejects.toThrow(/cannot be changed but for spec.paused/);
  }
  await shop.patch("Release", "v2", { spec: { paused: true } });
  await shop.until("v2", ({ pauseConditions }) => pauseConditions.some(({ reason }) => reason === "UserPause"));
});

test("the guard refuses to unpause a held target, even by replacing it whole", async ({ shop }) => {
  await chooseWay(shop, "pause");
  await shop.deploy();
  await shop.start("v2", canary(holdAt(20)));
  await shop.paused("v2");
  const refusal = /holds this Deployment paused.*baton abort deploy\/web/;
  await expect(shop.patch("Deployment", "web", { spec: { paused: false } })).rejects.toThrow(refusal);
  const body = deployment();
  const replaced = await shop.transport({
    method: "PUT",
    path: shop.path(body),
    query: { fieldManager: "user" },
    body,
  });
  expect(replaced.body.message).toMatch(refusal);
});

test("the canary belongs to no other tool, and only its pods get canaryMetadata", async ({ shop }) => {
  const labels = { team: "shop", "app.kubernetes.io/managed-by": "Helm", "kustomize.toolkit.fluxcd.io/name": "x" };
  await shop.deploy();
  await shop.patch("Deployment", "web", { metadata: { labels, annotations: { "meta.helm.sh/release-name": "web" } } });
  await shop.start("v2", canary(holdAt(20), { canaryMetadata: { labels: { track: "new" } } }));
  await shop.paused("v2");
  const { metadata } = await shop.canary();
  expect(Object.entries(metadata.labels).filter(([key]) => !key.includes("baton.dev"))).toEqual([
    ["app.kubernetes.io/managed-by", "baton"],
    ["team", "shop"],
  ]);
  expect(metadata.annotations).not.toHaveProperty(["meta.helm.sh/release-name"]);
  expect(metadata.ownerReferences).toBeUndefined();
  expect(await shop.list("Pod", "track=new")).toHaveLength(1);
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  expect((await shop.list("Pod", "track=new")).filter(({ metadata }) => !metadata.deletionTimestamp)).toEqual([]);
});

test("63-character names that differ only at the end stay valid and distinct", async ({ shop }) => {
  const names = ["a", "b"].map((last) => "w".repeat(62) + last);
  for (const name of names) await shop.deploy({ name, replicas: 1 });
  for (const name of names) await shop.start(name, canary(holdAt(100), { target: { name } }));
  for (const name of names) await shop.paused(name);
  expect(await shop.list("Deployment", "baton.dev/release")).toHaveLength(2);
  for (const name of names) await shop.command("PROMOTE", name);
  for (const name of names) await shop.ends(name, "Succeeded");
  await shop.expectNoTrace();
});

test("matchExpressions, init containers and fields unknown to the client library all survive", async ({ shop }) => {
  const pod = {
    initContainers: [{ name: "migrate", image: "migrate:1" }],
    containers: [
      { name: "app", image: "web:1", resizePolicy: [{ resourceName: "cpu", restartPolicy: "NotRequired" }] },
      { name: "proxy", image: "proxy:1" },
    ],
    resources: { limits: { cpu: "1" } },
  };
  await shop.deploy({
    pod,
    spec: { selector: { matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] } },
  });
  const before = (await shop.get("Deployment", "web")).spec.template;
  await shop.start("v2", canary(holdAt(50), { change: { images: { app: "web:2", migrate: "migrate:2" } } }));
  await shop.paused("v2");
  const expected = JSON.parse(JSON.stringify(before).replace("web:1", "web:2").replace("migrate:1", "migrate:2"));
  expect((await shop.canary()).spec.template).toEqual(expected);
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  expect((await shop.get("Deployment", "web")).spec.template).toEqual(expected);
});

test("a release that fixes a crash-looping stable goes through", async ({ shop }) => {
  await shop.deploy({ image: "web:crash" });
  await shop.start("fix", canary([{ setWeight: 20 }, { setWeight: 100 }]));
  await shop.ends("fix", "Succeeded");
  await shop.comesToServe(times(4, "web:2"));
});

test("the canary follows when an autoscaler doubles and halves stable", async ({ shop }) => {
  await shop.deploy();
  await shop.start("v2", canary(holdAt(33)));
  await shop.paused("v2");
  for (const [replicas, expected] of [
    [8, 4],
    [2, 1],
  ]) {
    await shop.patch("Deployment", "web", { spec: { replicas } }, { manager: "autoscaler", subresource: "scale" });
    const { weight } = await shop.until(
      "v2",
      ({ pods }) => pods.canary.ready === expected && pods.stable.ready === replicas,
    );
    expect(weight.actual).toBe(33.3);
  }
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  expect((await shop.get("Deployment", "web")).spec.replicas).toBe(2);
});

test.for([
  [undefined, "Succeeded"],
  [0, "Aborted"],
])(
  "with one canary pod of twenty that never stays, a tolerance of %s ends in %s",
  async ([readinessTolerance, phase], { shop }) => {
    await shop.deploy({ replicas: 20 });
    await shop.start("v2", canary([...holdAt(50), { setWeight: 100 }], { readinessTolerance, progressDeadline: 15 }));
    await shop.until("v2", ({ stage, pods }) => stage === "pause" && pods.canary.ready === 20);
    const victim = (await shop.list("Pod")).find(({ spec }) => spec.containers[0].image === "web:2");
    const status = {
      reason: "Evicted",
      message: "The node was low on memory.",
      conditions: [{ type: "Ready", status: "False" }],
    };
    await shop.patch("Pod", victim.metadata.name, { status }, { subresource: "status" });
    await shop.until("v2", ({ pods }) => pods.canary.ready === 19);
    await shop.command("PROMOTE", "v2");
    expect((await shop.ends("v2", phase)).message).toMatch(
      phase === "Aborted" ? /19 of 20 pods ready.*Evicted/ : /new version/,
    );
  },
);

test("a change identical to what runs succeeds at once, and touches nothing", async ({ shop }) => {
  await shop.deploy({ image: "web:2" });
  const { metadata } = await shop.get("Deployment", "web");
  await shop.start("same", canary(holdAt(20)));
  expect((await shop.ends("same", "Succeeded")).message).toMatch(/already runs this version/);
  expect((await shop.get("Deployment", "web")).metadata.resourceVersion).toBe(metadata.resourceVersion);
});

test("a target at 0 replicas waits and says so, unless minCanaryReplicas is set", async ({ shop }) => {
  await shop.deploy({ replicas: 0 });
  await shop.start("v2", canary(holdAt(20)));
  await shop.until("v2", ({ message }) => /has 0 replicas/.test(message));
  await shop.start("v3", canary(holdAt(20), { minCanaryReplicas: 2 }));
  expect((await shop.paused("v3")).pods.canary).toEqual({ desired: 2, ready: 2 });
});

test("a Deployment that its owner had paused is promoted and left paused", async ({ shop }) => {
  await shop.deploy();
  await shop.patch("Deployment", "web", { spec: { paused: true } });
  await shop.start("v2", canary([{ setWeight: 20 }]));
  await shop.ends("v2", "Succeeded");
  expect(await shop.image()).toBe("web:2");
  await shop.expectNoTrace({ paused: true });
});
