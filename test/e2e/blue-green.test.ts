import { expect } from "vitest";
import { canary, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const BLUE = Array(4).fill("web:1");
const GREEN = Array(4).fill("web:2");

async function start(shop, settings) {
  await shop.deploy();
  await shop.apply(service({ name: "preview", app: "web" }));
  const blueGreen = { previewService: "preview", scaleDownDelaySeconds: 0, ...settings };
  await shop.start("v2", canary([], { strategy: { blueGreen } }));
}

/** Every mix of versions that the active Service has had, until the Release ends. */
async function mixesServed(shop) {
  const mixes = new Set();
  await eventually(async () => {
    mixes.add([...new Set(await shop.served())].join());
    return (await shop.get("Release", "v2"))?.status?.stage === "done";
  });
  return [...mixes].filter(Boolean);
}

test("by default it switches as soon as the new version is ready, and never mixes the two", async ({ shop }) => {
  await start(shop, {});
  expect(await mixesServed(shop)).toEqual(["web:1", "web:2"]);
  await shop.ends("v2", "Succeeded");
  await shop.expectNoTrace();
});

test("autoPromotionSeconds pauses before the switch", async ({ shop }) => {
  await start(shop, { autoPromotionSeconds: 3 });
  const { history } = await shop.ends("v2", "Succeeded");
  const pause = history.find(({ description }) => description === "pause 3s");
  expect(Date.parse(pause.finishedAt) - Date.parse(pause.at)).toBeGreaterThanOrEqual(3000);
});

test("a manual promotion shows a small preview, then scales up and switches with no second pause", async ({ shop }) => {
  await start(shop, { autoPromotionEnabled: false, previewReplicaCount: 1 });
  expect((await shop.paused("v2")).pauseConditions).toMatchObject([{ reason: "BlueGreenPause" }]);
  await shop.comesToServe(["web:2"], "preview");
  expect(await shop.served()).toEqual(BLUE);
  await shop.command("PROMOTE", "v2");
  const { history } = await shop.ends("v2", "Succeeded");
  expect(
    history.filter(({ type }) => type === "step").map(({ description, pods }) => [description, pods?.length]),
  ).toEqual([
    ["start the preview", 1],
    ["pause until promoted", undefined],
    ["scale to full size", 4],
    ["switch the Service", 4],
  ]);
  await shop.expectNoTrace();
});

test("a full PROMOTE still switches all at once", async ({ shop }) => {
  await start(shop, { autoPromotionEnabled: false, previewReplicaCount: 1, scaleDownDelaySeconds: 3600 });
  await shop.paused("v2");
  await shop.command("PROMOTE", "v2", { full: true });
  expect(await mixesServed(shop)).not.toContain("web:1,web:2");
  await shop.ends("v2", "Succeeded");
});

test("an abort before the switch never shows the new version", async ({ shop }) => {
  await start(shop, { autoPromotionEnabled: false });
  await shop.paused("v2");
  await shop.command("ABORT", "v2");
  expect(await mixesServed(shop)).toEqual(["web:1"]);
  await shop.ends("v2", "Aborted");
  await shop.expectNoTrace();
});

test("an abort after the switch goes back to the very pods that were serving", async ({ shop }) => {
  await start(shop, { scaleDownDelaySeconds: 3600 });
  await shop.until("v2", ({ stage }) => stage === "pause");
  expect(await shop.served()).toEqual(GREEN);
  const names = async () =>
    (await shop.list("Pod"))
      .filter(({ spec }) => spec.containers[0].image === "web:1")
      .map(({ metadata }) => metadata.name);
  const old = await names();
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  expect(await shop.served()).toEqual(BLUE);
  expect(await names()).toEqual(old);
  await shop.expectNoTrace();
});
