import { describe, expect } from "vitest";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { budget, canary, holdAt, service, statefulSet } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { settles, tags, watchReady } from "./harness/in-place.ts";
import { chooseWay, nthRelease, policy } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const target = { kind: "StatefulSet", name: "db" };
const to = (image: string, steps = holdAt(50), more = {}) =>
  canary(steps, { target, change: { images: { app: image } }, ...more });
const imageOf = ({ spec }) => spec.template.spec.containers[0].image;

/** Gives the StatefulSet as the API server has stored it. */
async function deploy(shop, spec = {}, replicas = 4) {
  await shop.apply(service({ name: "db", spec: { clusterIP: "None" } }));
  const stored = await shop.apply(statefulSet({ replicas, spec }));
  await eventually(
    () => shop.get("StatefulSet", "db"),
    ({ status }) => status.availableReplicas === replicas,
  );
  return stored;
}

async function expectAsFound(shop, { spec }, pods: string, image = "db:1") {
  const now = await shop.get("StatefulSet", "db");
  expect([await tags(shop), imageOf(now), now.spec.updateStrategy]).toEqual([pods, image, spec.updateStrategy]);
  await shop.expectNoTrace();
}

const SHAPES = {
  OrderedReady: {},
  Parallel: { podManagementPolicy: "Parallel" },
  "ordinals from 5": { ordinals: { start: 5 } },
  "a partition of its own": { updateStrategy: { rollingUpdate: { partition: 3 } } },
  OnDelete: { updateStrategy: { type: "OnDelete" } },
  "no rollingUpdate and no history": { updateStrategy: { type: "RollingUpdate" }, revisionHistoryLimit: 0 },
};

// `for` would run the suites one after another.
describe.concurrent.each(Object.entries(SHAPES))("with %s", (_, spec) => {
  test("it is promoted through a pause at two, one pod at a time, and rolled back", async ({ shop }) => {
    const found = await deploy(shop, spec);
    const fewestReady = await watchReady(shop);
    await shop.start("v2", to("db:2"));
    const status = await shop.paused("v2");
    expect(status).toMatchObject({ weight: { actual: 50 }, pods: { stable: { ready: 2 }, canary: { ready: 2 } } });
    expect(await tags(shop)).toBe("1 1 2 2");
    await shop.command("PROMOTE", "v2");
    await shop.ends("v2", "Succeeded");
    await expectAsFound(shop, found, "2 2 2 2", "db:2");

    expect(await shop.baton("rollback", "sts/db")).toMatchObject({ code: 0 });
    await shop.ends(await nthRelease(shop, 2), "Succeeded");
    await expectAsFound(shop, found, "1 1 1 1");
    expect(await fewestReady()).toBe(3);
  });

  test("a version that never gets ready is aborted back, and so is one that has every pod", async ({ shop }) => {
    const found = await deploy(shop, spec);
    const fewestReady = await watchReady(shop);
    await shop.start("v2", to("db:unready"));
    await shop.until("v2", ({ message }) => /pod db-\d runs but has not passed its readiness probe/.test(message));
    await shop.command("ABORT", "v2");
    await shop.ends("v2", "Aborted");
    await expectAsFound(shop, found, "1 1 1 1");

    await shop.start("v3", to("db:3", holdAt(100)));
    await shop.paused("v3");
    await eventually(
      () => shop.get("StatefulSet", "db"),
      ({ status }) => status.currentRevision === status.updateRevision,
    );
    await shop.command("ABORT", "v3");
    await shop.ends("v3", "Aborted");
    await expectAsFound(shop, found, "1 1 1 1");
    expect(await fewestReady()).toBe(3);
  });
});

test("a recreated pod keeps its version, the weight follows a change of size, and no claim is touched", async ({
  shop,
}) => {
  const claim = {
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
  };
  const found = await deploy(shop, { volumeClaimTemplates: [claim] });
  const claims = async () => (await shop.list("PersistentVolumeClaim")).map(({ metadata }) => metadata.uid).slice(0, 4);
  const before = await claims();
  await shop.start("v2", to("db:2"));
  await shop.paused("v2");
  for (const name of ["db-0", "db-3"]) await shop.delete("Pod", name);
  await settles(shop, "1 1 2 2");
  for (const [replicas, pods] of [
    [6, "1 1 1 2 2 2"],
    [2, "1 2"],
    [0, ""],
    [4, "1 1 2 2"],
  ] as const) {
    await shop.patch("StatefulSet", "db", { spec: { replicas } }, { subresource: "scale" });
    await settles(shop, pods);
  }
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  await expectAsFound(shop, found, "1 1 1 1");
  expect([await claims(), before.length]).toEqual([before, 4]);
});

test("a budget holds up a step and an abort, and the status names it", async ({ shop }) => {
  const found = await deploy(shop);
  const allow = async (minAvailable: number) => {
    await shop.apply(budget("db", { minAvailable }));
    await eventually(
      () => shop.get("PodDisruptionBudget", "db"),
      ({ metadata, status }) => status.observedGeneration === metadata.generation,
    );
  };
  const refused = ({ message }) => /PodDisruptionBudget \S+\/db allows no disruption now, so pod db-3/.test(message);
  await allow(4);
  await shop.start("v2", to("db:2"));
  await shop.until("v2", refused);
  expect(await tags(shop)).toBe("1 1 1 1");
  await allow(3);
  await shop.paused("v2");
  await allow(4);
  await shop.command("ABORT", "v2");
  await shop.until("v2", (status) => status.phase === "Aborting" && refused(status));
  expect(await tags(shop)).toBe("1 1 2 2");
  await allow(3);
  await shop.ends("v2", "Aborted");
  await expectAsFound(shop, found, "1 1 1 1");
});

test("a pod that a quota refuses is named with the quota's words, and an abort brings the old one back", async ({
  shop,
}) => {
  const found = await deploy(shop, {}, 2);
  const spec = { hard: { "requests.cpu": "1" } };
  const scopeSelector = { matchExpressions: [{ scopeName: "NotBestEffort", operator: "Exists" }] };
  await shop.apply({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "cpu" },
    spec: { ...spec, scopeSelector },
  });
  await eventually(
    () => shop.get("ResourceQuota", "cpu"),
    ({ status }) => status.used,
  );
  const patch = { spec: { containers: [{ name: "app", resources: { requests: { cpu: "2" } } }] } };
  await shop.start("v2", canary(holdAt(50), { target, change: { patch } }));
  await shop.until("v2", ({ message }) => /FailedCreate: .*exceeded quota: cpu/.test(message));
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  await expectAsFound(shop, found, "1 1");
});

test("the next pod waits for minReadySeconds", async ({ shop }) => {
  await deploy(shop, { minReadySeconds: 4, podManagementPolicy: "Parallel" }, 2);
  await shop.start("v2", to("db:2", holdAt(100)));
  await shop.paused("v2");
  const [second, first] = await shop.list("Pod");
  const readyAt = first.status.conditions.find(({ type }) => type === "Ready").lastTransitionTime;
  expect(Date.parse(second.metadata.creationTimestamp) - Date.parse(readyAt)).toBeGreaterThanOrEqual(4000);
});

test("a route is split by revision through applies, and the governing Service is never written", async ({ shop }) => {
  const found = await deploy(shop);
  const governing = await shop.get("Service", "db");
  await shop.apply(service({ app: "db" }));
  const route = await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  const router = { httpRoute: { name: "web" } };
  await shop.start("bad", to("db:2", holdAt(10), { router, service: "db" }));
  expect(await shop.refusal("bad")).toMatch(/governs StatefulSet .* hide its pods from each other/);

  await shop.start("v2", to("db:2", holdAt(10), { router }));
  expect((await shop.paused("v2")).weight.actual).toBe(10);
  await shop.apply(service({ app: "db" }));
  expect(weightsOf(await shop.get("HTTPRoute", "web"))).toEqual(["web=90 web-canary=10"]);
  expect([await shop.served("web"), await shop.served("web-canary")]).toEqual([["db:1", "db:1", "db:1"], ["db:2"]]);
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await expectAsFound(shop, found, "2 2 2 2", "db:2");
  expect((await shop.get("HTTPRoute", "web")).spec).toEqual(route.spec);
  expect(await shop.get("Service", "db")).toEqual(governing);
});

test("an edit in mid-release reaches no pod before its own Release, and an edit of the strategy waits", async ({
  shop,
}) => {
  await deploy(shop);
  await shop.start("v2", to("db:2"));
  await shop.paused("v2");
  const updateStrategy = { type: "RollingUpdate", rollingUpdate: { partition: 1 } };
  const stored = await shop.patch("StatefulSet", "db", { spec: { updateStrategy } });
  expect(stored.spec.updateStrategy.rollingUpdate.partition).toBe(2);
  const edited = await shop.patch("StatefulSet", "db", {
    spec: { template: { metadata: { annotations: { reloaded: "1" } } } },
  });
  expect(edited.spec.updateStrategy.rollingUpdate.partition).toBeGreaterThan(4);
  await shop.ends("v2", "Superseded");
  const successor = await nthRelease(shop, 2);
  await shop.paused(successor);
  expect(await tags(shop)).toBe("1 1 2 2");
  await shop.command("PROMOTE", successor);
  await shop.ends(successor, "Succeeded");
  await expectAsFound(shop, { spec: { updateStrategy } }, "2 2 2 2", "db:2");
  expect((await shop.list("Pod")).map(({ metadata }) => metadata.annotations?.reloaded)).toEqual(["1", "1", "1", "1"]);
});

test("a Release is the fix for a rollout that is stuck", async ({ shop }) => {
  const found = await deploy(shop);
  await shop.apply(statefulSet({ image: "db:missing" }));
  await settles(shop, "1 1 1 missing!");
  await shop.start("v2", to("db:2", [{ setWeight: 25 }]));
  await shop.ends("v2", "Succeeded");
  await expectAsFound(shop, found, "2 2 2 2", "db:2");
});

test("the sweep takes the pods back if the Release vanishes", async ({ shop }) => {
  const found = await deploy(shop);
  await shop.start("v2", to("db:2", holdAt(100)));
  await shop.paused("v2");
  await shop.patch("Release", "v2", { spec: { paused: true }, metadata: { finalizers: null } });
  await shop.delete("Release", "v2");
  await eventually(
    () => shop.get("StatefulSet", "db"),
    ({ metadata }) => !metadata.labels,
  );
  await settles(shop, "1 1 1 1");
  await expectAsFound(shop, found, "1 1 1 1");
});

describe.concurrent.for(["admission", "pause"] as const)("with a trigger that holds by %s", (way) => {
  test("an edit is released, a rejected one stays held, and the strategy comes back with the trigger's end", async ({
    shop,
  }) => {
    await chooseWay(shop, way);
    const found = await deploy(shop);
    await shop.apply(policy(holdAt(50), { target, trigger: "onTemplateChange" }));
    const labelled = (key: string, value?: string) =>
      eventually(
        () => shop.get("StatefulSet", "db"),
        ({ metadata: { labels = {} } }) => (value ? labels[key] === value : labels[key]),
      );
    await labelled("baton.dev/trigger", way);
    await shop.apply(statefulSet({ image: "db:2" }));
    const first = await nthRelease(shop, 1);
    await shop.paused(first);
    expect(await tags(shop)).toBe("1 1 2 2");
    await shop.command("ABORT", first);
    await shop.ends(first, "Aborted");
    await labelled("baton.dev/rejected");
    expect(await shop.baton("wait", "sts/db")).toMatchObject({ code: 3 });

    const unheld = shop.patch("StatefulSet", "db", { spec: { updateStrategy: found.spec.updateStrategy } });
    if (way === "pause") await expect(unheld).rejects.toThrow(/baton start sts\/db -n shop-/);
    else expect((await unheld).spec.updateStrategy.rollingUpdate.partition).toBeGreaterThan(4);
    for (const subresource of ["", "scale"])
      await expect(shop.patch("StatefulSet", "db", { spec: { replicas: 0 } }, { subresource })).rejects.toThrow(
        /with 0 replicas/,
      );
    await shop.delete("Pod", "db-3");
    await settles(shop, "1 1 1 1");

    await shop.apply(statefulSet({ image: "db:3" }));
    const second = await nthRelease(shop, 2);
    await shop.paused(second);
    await shop.command("PROMOTE", second);
    await shop.ends(second, "Succeeded");
    expect(await shop.baton("wait", "sts/db")).toMatchObject({ code: 0 });
    await shop.delete("ReleasePolicy", "web");
    await eventually(
      () => shop.get("StatefulSet", "db"),
      ({ metadata }) => !metadata.labels,
    );
    await expectAsFound(shop, found, "3 3 3 3", "db:3");
  });
});
