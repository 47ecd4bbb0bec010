import { expect, test } from "vitest";
import { KubeError } from "../../../shared/adapters/kube/errors.ts";
import { recordEvents } from "../../../shared/engine/hop/recorder.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import type { Shop } from "../../e2e/harness/shop.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";

function eventsIn(shop: Shop) {
  return shop.kube.list({ apiVersion: "v1", kind: "Event", plural: "events" }, { namespace: shop.namespace });
}

/** Has the engine's writes of Events end like this, and counts them. */
function interceptEvents(shop: Shop, outcome: () => Promise<never>) {
  const { kube } = shop.engine.ports.clusters.get();
  const create = kube.create.bind(kube);
  const tried: unknown[] = [];
  kube.create = (object, options) =>
    object.kind === "Event" && tried.push(object) ? outcome() : create(object, options);
  return tried;
}

test("without the right to write Events a release goes on, and the engine says so and backs off", async () => {
  const shop = await modelShop({});
  const refusal = new KubeError({ status: 403, body: { message: 'cannot create resource "events"' } });
  const tried = interceptEvents(shop, () => Promise.reject(refusal));
  await shop.start("v2", canary([{ setWeight: 20 }, { setWeight: 50 }]));
  await shop.ends("v2", "Succeeded");
  expect(tried.map(({ reason }) => reason)).toContain("Started");
  expect(tried.map(({ reason }) => reason)).not.toContain("Promoted");
  expect(shop.engine.logs).toContainEqual(
    expect.objectContaining({ message: expect.stringMatching(/Events.*baton install/) }),
  );
});

test("Events that are never answered hold up neither a release nor its abort", async () => {
  const shop = await modelShop({});
  const tried = interceptEvents(shop, () => new Promise(() => {}));
  await shop.start("v2", canary(holdAt(20)));
  await shop.paused("v2");
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  // An abort goes ahead of its Events, and may have ended before they are tried.
  await eventually(
    () => tried.map(({ reason }) => reason),
    (reasons) => reasons.includes("Aborting"),
  );
});

test("trouble that comes and goes is told once, and a long name is no obstacle", async () => {
  const shop = await modelShop({});
  await shop.start("v2", canary(holdAt(20), { change: { images: { app: "web:crash" } } }));
  const crashLoops = async () => (await eventsIn(shop)).filter(({ reason }) => reason === "CrashLoop");
  await eventually(crashLoops, ({ length }) => length === 2);
  const crashing = await shop.get("Release", "v2");
  const calm = { ...crashing, status: { ...crashing.status, stuck: undefined } };
  const { ports } = shop.engine;
  for (let flaps = 0; flaps < 5; flaps++) await recordEvents(ports, ports.clusters.get(), calm, crashing);
  expect((await crashLoops()).map(({ involvedObject }) => involvedObject.kind).sort()).toEqual([
    "Deployment",
    "Release",
  ]);

  const renamed = { ...crashing, metadata: { ...crashing.metadata, name: `${"a".repeat(199)}.${"b".repeat(53)}` } };
  await recordEvents(ports, ports.clusters.get(), calm, renamed);
  for (const { metadata } of await eventually(crashLoops, ({ length }) => length === 4))
    expect(metadata.name).toMatch(/^(?=.{1,253}$)[a-z0-9]+\.[a-z0-9]+$/);
});
