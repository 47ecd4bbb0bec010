// Backups, GitOps and other engines bring Releases back, and none of that is a new request.
import { expect } from "vitest";
import { canary, holdAt, releaseDocument } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { policy } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const to = (version: number, steps: object[] = [{ setWeight: 50 }]) =>
  canary(steps, { change: { images: { app: `web:${version}` } } });

async function backUp(shop, name: string, kind = "Release") {
  const { apiVersion, metadata, spec } = await shop.get(kind, name);
  const { namespace, labels, annotations } = metadata;
  return { apiVersion, kind, metadata: { namespace, name, labels, annotations }, spec };
}

async function restore(shop, saved) {
  const { kind, metadata } = saved;
  await shop.delete(kind, metadata.name);
  await eventually(async () => (await shop.get(kind, metadata.name)) === undefined);
  await shop.kube.create(saved);
}

test.for(["a request", "kubectl"])("an aborted Release made by %s stays so when restored", async (maker, { shop }) => {
  await shop.deploy();
  await (maker === "kubectl"
    ? shop.apply(releaseDocument("v2", to(2, holdAt(50))))
    : shop.start("v2", to(2, holdAt(50))));
  await shop.paused("v2");
  const inFlight = await backUp(shop, "v2");
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  for (const saved of [await backUp(shop, "v2"), inFlight]) {
    await restore(shop, saved);
    const status = await shop.ends("v2", "Aborted");
    expect(status.message).toMatch(/was restored.* releases nothing now.*baton resume v2 -n shop-/);
    expect(status.claim).toBeUndefined();
  }

  await shop.command("RESUME", "v2");
  await shop.paused("v2");
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  expect(await shop.image()).toBe("web:2");
});

test("restored Releases keep their order, and say which version runs", async ({ shop }) => {
  await shop.deploy();
  for (const version of [2, 3]) {
    await shop.start(`v${version}`, to(version));
    await shop.ends(`v${version}`, "Succeeded");
  }
  expect((await shop.get("Release", "v2")).status).toMatchObject({
    replaced: { by: "v3" },
    message: expect.stringContaining("replaced by Release v3"),
  });
  for (const name of ["v3", "v2"]) await restore(shop, await backUp(shop, name));
  await shop.ends("v2", "Superseded");
  await shop.ends("v3", "Succeeded");
  expect(await shop.image()).toBe("web:3");
});

test("a saved Release that is edited into another is a new request", async ({ shop }) => {
  await shop.deploy();
  await shop.start("v2", to(2));
  await shop.ends("v2", "Succeeded");
  const saved = await backUp(shop, "v2");
  await shop.start("v3", to(3));
  await shop.ends("v3", "Succeeded");
  await shop.kube.create({ ...saved, metadata: { ...saved.metadata, name: "v4" }, spec: to(4) });
  await shop.ends("v4", "Succeeded");
  expect(await shop.image()).toBe("web:4");
});

test("a backup of format 1 is known by the age of its request", async ({ shop }) => {
  await shop.deploy();
  const annotations = { "baton.dev/request-id": "ci-1", "baton.dev/issued-at": "2026-01-05T10:00:00.000Z" };
  await shop.apply({ ...releaseDocument("v2", to(2)), metadata: { name: "v2", annotations } });
  await shop.ends("v2", "Aborted");
  expect(await shop.image()).toBe("web:1");
});

test("a Release that is pruned and applied again from Git does not ship over a newer one", async ({ shop }) => {
  await shop.deploy();
  await shop.apply(policy([], { historyLimit: 1 }));
  const pruned = (name: string) => eventually(async () => (await shop.get("Release", name)) === undefined);
  for (const version of [2, 3, 4]) {
    await shop.apply(releaseDocument(`v${version}`, to(version)));
    await shop.ends(`v${version}`, "Succeeded");
    await pruned(`v${version - 1}`);
  }
  for (const version of [2, 3, 4]) await shop.apply(releaseDocument(`v${version}`, to(version)));
  for (const name of ["v2", "v3"]) {
    const { conditions } = await shop.ends(name, "Superseded");
    expect(conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
    await shop.until(name, ({ archived }) => archived);
  }
  expect(await shop.list("Release")).toHaveLength(3);
  expect(await shop.image()).toBe("web:4");
  expect((await shop.baton("status", "deploy/web")).stdout).toContain("v4");
});

test("an aborted Campaign stays so when restored", async ({ shop, engine }) => {
  await shop.deploy();
  const clusters = engine.ports.clusters.names;
  const spec = { releases: [{ name: "web", spec: to(2) }], waves: [{ clusters, approval: true }] };
  const phase = (wanted: string) =>
    eventually(
      () => shop.get("Campaign", "spring"),
      (campaign) => campaign?.status?.phase === wanted,
    );
  await shop.send({ action: "START", kind: "Campaign", name: "spring", spec });
  await phase("Paused");
  await shop.send({ action: "ABORT", kind: "Campaign", name: "spring" });
  await phase("Aborted");
  await restore(shop, await backUp(shop, "spring", "Campaign"));
  expect((await phase("Aborted")).status.message).toContain("baton resume campaign/spring");
  expect(await shop.list("Release")).toEqual([]);
});

test.for([
  ["a stage that it does not know", { stage: "adopt" }, /is in stage "adopt" of a newer engine/],
  ["a higher engine version", { minEngine: 99 }, /needs engine version 99/],
] as const)("an engine leaves a Release with %s alone, and says so", async ([, status, why], { shop, engine }) => {
  await shop.deploy();
  await shop.start("v2", to(2, holdAt(50)));
  const { stage } = await shop.paused("v2");
  const written = await shop.patch("Release", "v2", { status }, { subresource: "status" });
  expect(await shop.baton("pause", "v2", "--direct")).toMatchObject({ code: 2, stderr: expect.stringMatching(why) });
  await eventually(() =>
    engine.logs.find(({ reason }) => `${reason}`.includes(shop.namespace) && why.test(`${reason}`)),
  );
  expect((await shop.get("Release", "v2")).status.baton).toMatchObject({ holder: written.status.baton.holder });

  // What a format 1 command line left of a stage that it did not know.
  const baton = { holder: null, dueAt: null, seq: written.status.baton.seq + 5 };
  await shop.patch("Release", "v2", { status: { stage, minEngine: null, baton } }, { subresource: "status" });
  await shop.until("v2", (revived) => revived.baton.holder === "evaluate-pause");
});

test("a status that cannot be read is named, and the other Releases are swept", async ({ shop, engine }) => {
  await shop.deploy();
  await shop.start("v2", to(2));
  await shop.until("v2", ({ archived }) => archived);
  await shop.patch("Release", "v2", { status: { archived: null, orders: null } }, { subresource: "status" });
  await eventually(() => engine.logs.find(({ reason }) => `${reason}`.includes(`${shop.namespace}/v2 has a status`)));
  await shop.apply(releaseDocument("v3", to(3)));
  expect(await shop.until("v3", ({ archived }) => archived)).toMatchObject({ phase: "Succeeded" });
  await shop.delete("Release", "v2");
});
