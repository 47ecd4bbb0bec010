import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { deployment, holdAt, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { atRest, chooseWay, nthRelease, policy, seenRejected } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const TRIGGER = { trigger: "onTemplateChange" };
const web = (image: string, more = {}) => deployment({ replicas: 2, image, ...more });

async function arm(shop, way, steps = holdAt(50), more = {}) {
  await chooseWay(shop, way);
  await shop.apply(policy(steps, { ...TRIGGER, ...more }));
  await shop.deploy({ replicas: 2 });
  await atRest(shop, way);
}

async function reject(shop, image, nth = 1) {
  await shop.apply(web(image));
  const name = await nthRelease(shop, nth);
  await shop.paused(name);
  await shop.command("ABORT", name);
  await shop.ends(name, "Aborted");
  await seenRejected(shop);
  return name;
}

describe.concurrent.for(["admission", "pause"] as const)("held by %s", (way) => {
  test("an edit is released under self-healing applies, and the target is handed back", async ({ shop }) => {
    await arm(shop, way);
    expect(await shop.baton("wait", "deploy/web")).toMatchObject({ code: 0 });
    let healing = true;
    const healer = (async () => {
      for (; healing; await sleep(200))
        for (const each of [web("web:2"), service()]) await shop.apply(each, { force: true, manager: "gitops" });
    })();
    const name = await nthRelease(shop, 1);
    await shop.paused(name);
    await shop.comesToServe(["web:1", "web:1", "web:2", "web:2"]);
    await shop.command("PROMOTE", name);
    await shop.ends(name, "Succeeded");
    await atRest(shop, way);
    healing = false;
    await healer;
    expect(await shop.list("Release")).toHaveLength(1);
    await shop.comesToServe(["web:2", "web:2"]);

    await shop.delete("ReleasePolicy", "web");
    await eventually(
      () => shop.get("Deployment", "web"),
      ({ metadata }) => !metadata.labels,
    );
    await shop.expectNoTrace();
  });

  test("a rejected template stays held through a scale and its Release's deletion, until it is taken back", async ({
    shop,
  }) => {
    await arm(shop, way);
    const name = await reject(shop, "web:2");
    expect((await shop.baton("wait", "deploy/web")).code).toBe(3);
    await shop.delete("Release", name);
    await shop.apply(web("web:2", { replicas: 3 }));
    await seenRejected(shop);
    expect(await shop.list("Release")).toEqual([]);

    await shop.apply(web("web:1"));
    await atRest(shop, way);
    await reject(shop, "web:2");
    await shop.delete("ReleasePolicy", "web");
    await eventually(
      () => shop.get("Deployment", "web"),
      ({ metadata }) => !metadata.labels,
    );
    await shop.expectNoTrace({ paused: true });
    expect(await shop.served()).toEqual(["web:1", "web:1"]);
  });

  test("an image Release and its ROLLBACK work on an armed target", async ({ shop }) => {
    await arm(shop, way, []);
    await shop.start("v2", { target: { name: "web" }, change: { images: { app: "web:2" } } });
    await shop.ends("v2", "Succeeded");
    expect((await shop.get("Deployment", "web")).spec.paused ?? false).toBe(way === "pause");
    await shop.command("ROLLBACK", "v2");
    await shop.ends(await nthRelease(shop, 2), "Succeeded");
    await atRest(shop, way);
    await shop.comesToServe(["web:1", "web:1"]);
    expect(await shop.list("Release")).toHaveLength(2);
  });
});

test("an edit in the middle of a Release gets one successor and nothing more", async ({ shop }) => {
  await arm(shop, "admission");
  await shop.start("v2", { target: { name: "web" }, change: { images: { app: "web:2" } } });
  await shop.paused("v2");
  await reject(shop, "web:3", 2);
  expect(await shop.list("Release")).toHaveLength(2);
  await shop.apply(web("web:1"));
  await atRest(shop, "admission");
});

test("a policy that cannot work fails a Release, and mending it releases the edit", async ({ shop }) => {
  await expect(shop.apply(policy([], { ...TRIGGER, strategy: undefined }))).rejects.toThrow(/needs a strategy/);
  await arm(shop, "admission", [], { service: "wbe" });
  await shop.apply(web("web:2"));
  expect(await shop.baton("wait", "deploy/web")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/wbe does not exist/),
  });
  await shop.apply(policy([], TRIGGER));
  expect((await shop.baton("wait", "deploy/web")).code).toBe(0);
  await shop.comesToServe(["web:2", "web:2"]);
});
