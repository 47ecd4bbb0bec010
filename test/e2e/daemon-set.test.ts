import { expect } from "vitest";
import { budget, canary, daemonSet, holdAt } from "../fixtures/workloads.ts";
import { addNode, removeNode } from "../sandbox/nodes.ts";
import { eventually } from "./harness/eventually.ts";
import { settles, tags, watchReady } from "./harness/in-place.ts";
import { nthRelease } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const target = { kind: "DaemonSet", name: "agent" };
const to = (image: string, steps = holdAt(50), more = {}) =>
  canary(steps, { target, change: { images: { app: image } }, ...more });
const times = (count: number, tag: string): string => Array(count).fill(tag).join(" ");
const node = (shop, index: number): string => `${shop.namespace}-${String(index).padStart(2, "0")}`;
const join = (shop, index: number) => addNode(shop.transport, node(shop, index), { pool: shop.namespace });
const manifest = (shop, spec = {}, image = "agent:1") =>
  daemonSet({ image, spec, pod: { nodeSelector: { pool: shop.namespace } } });

/** Gives the DaemonSet as the API server has stored it. */
async function deploy({ shop, onTestFinished }, nodes: number, spec = {}) {
  for (let index = 0; index < nodes; index++) await join(shop, index);
  onTestFinished(async () => {
    for (let index = 0; index <= nodes; index++) await removeNode(shop.transport, node(shop, index));
  });
  const stored = await shop.apply(manifest(shop, spec));
  await eventually(
    () => shop.get("DaemonSet", "agent"),
    ({ status }) => status.numberAvailable === nodes,
  );
  return stored;
}

async function expectAsFound(shop, { spec }, pods: string, image = "agent:1") {
  const { template, updateStrategy } = (await shop.get("DaemonSet", "agent")).spec;
  expect([await tags(shop), template.spec.containers[0].image, updateStrategy]).toEqual([
    pods,
    image,
    spec.updateStrategy,
  ]);
  await shop.expectNoTrace();
}

test("on 50 nodes a version that never gets ready is aborted back, and a good one is promoted through a pause", async ({
  shop,
  onTestFinished,
}) => {
  const found = await deploy({ shop, onTestFinished }, 50, {
    updateStrategy: { rollingUpdate: { maxUnavailable: "10%" } },
  });
  const fewestReady = await watchReady(shop);
  await shop.start("bad", to("agent:unready"));
  await settles(shop, `${times(5, "unready!")} ${times(45, "1")}`);
  await shop.until("bad", ({ message }) => /0 of 25 pods are ready on the new version.*readiness probe/.test(message));
  await shop.command("ABORT", "bad");
  await shop.ends("bad", "Aborted");
  await expectAsFound(shop, found, times(50, "1"));

  await shop.start("v2", to("agent:2", holdAt(25)));
  await shop.paused("v2");
  await shop.until("v2", ({ weight }) => weight.actual === 26);
  expect(await tags(shop)).toBe(`${times(13, "2")} ${times(37, "1")}`);
  await shop.command("PROMOTE", "v2");
  await shop.ends("v2", "Succeeded");
  await expectAsFound(shop, found, times(50, "2"), "agent:2");
  expect(await fewestReady()).toBe(45);
});

test("a node that joins gets the new version only after the first weight, and then counts as canary", async ({
  shop,
  onTestFinished,
}) => {
  const found = await deploy({ shop, onTestFinished }, 4);
  await shop.start("v2", to("agent:2", [{ pause: {} }, ...holdAt(25)]));
  await shop.paused("v2", 0);
  await removeNode(shop.transport, node(shop, 3));
  await join(shop, 3);
  await settles(shop, "1 1 1 1");
  await shop.command("PROMOTE", "v2");
  await shop.paused("v2", 2);
  await join(shop, 4);
  await shop.until("v2", ({ weight }) => weight.actual === 40);
  expect(await tags(shop)).toBe("2 1 1 1 2");
  await removeNode(shop.transport, node(shop, 0));
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  await expectAsFound(shop, found, "1 1 1 1");
});

test("a budget that comes in mid-release holds up the evictions, and the deadline's abort names it", async ({
  shop,
  onTestFinished,
}) => {
  const found = await deploy({ shop, onTestFinished }, 3);
  await shop.start("v2", to("agent:2", [{ pause: {} }, ...holdAt(50)], { progressDeadline: "5s" }));
  await shop.paused("v2", 0);
  await shop.apply(budget("agent", { minAvailable: 3 }));
  const before = await shop.list("Pod");
  await shop.command("PROMOTE", "v2");
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/PodDisruptionBudget \S+ allows no disruption now/);
  expect(await shop.list("Pod")).toEqual(before);
  await expectAsFound(shop, found, "1 1 1");
});

test("an edit that its owner holds by OnDelete is released, and an abort takes it out of the template", async ({
  shop,
  onTestFinished,
}) => {
  const spec = { updateStrategy: { type: "OnDelete" } };
  const found = await deploy({ shop, onTestFinished }, 2, spec);
  await shop.apply(manifest(shop, spec, "agent:2"));
  await shop.start("v2", canary(holdAt(50), { target, change: undefined }));
  await shop.paused("v2");
  await shop.command("ABORT", "v2");
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/has stable's template again/);
  await expectAsFound(shop, found, "1 1");
  await shop.command("RESUME", "v2");
  expect((await shop.until("v2", ({ phase }) => phase === "Failed")).message).toMatch(/no longer holds the version/);
});

test("a manifest that is applied in mid-release rolls nothing, and gets a Release of its own", async ({
  shop,
  onTestFinished,
}) => {
  const spec = { updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 2 } } };
  const found = await deploy({ shop, onTestFinished }, 4, spec);
  await shop.start("v2", to("agent:2"));
  await shop.paused("v2");
  expect((await shop.apply(manifest(shop, spec, "agent:3"))).spec.updateStrategy.type).toBe("OnDelete");
  expect((await shop.ends("v2", "Superseded")).message).toMatch(/own change is not released, as the edit conflicts/);
  const successor = await nthRelease(shop, 2);
  await shop.paused(successor);
  expect(await tags(shop)).toBe("3 3 1 1");
  await shop.command("PROMOTE", successor);
  await shop.ends(successor, "Succeeded");
  await expectAsFound(shop, found, "3 3 3 3", "agent:3");
});
