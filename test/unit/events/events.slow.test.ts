import { expect, onTestFinished, test } from "vitest";
import { event } from "../../../shared/contract/events.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";
import { SIGNING_SECRET, startHook } from "../../stand-ins/hook.ts";

const ENV = { SIGNING_SECRET };

/** A receiver of signed events, which checks each against the published schema. */
async function receiver(status = () => 200) {
  const events = [];
  const hook = await startHook((payload) => {
    if (status() === 200) events.push(event.parse(payload));
    return { status: status() };
  });
  onTestFinished(hook.stop);
  const sink = { webhook: { url: hook.url, signingSecret: { env: "SIGNING_SECRET" } } };
  const until = (type) => eventually(() => events.find((each) => each.type === type));
  return { events, sink, until, calls: hook.requests };
}

const story = (events) =>
  events.toSorted((a, b) => a.seq - b.seq || a.type.length - b.type.length).map(({ type, step }) => `${type} ${step}`);

test("a release tells each thing once, under the id of its START", async () => {
  const { events, sink, until } = await receiver();
  const shop = await modelShop({ events: { ci: sink } }, ENV);
  await shop.send({ action: "START", id: "ci-4711", name: "v2", spec: canary(holdAt(20)) });
  await until("paused");
  await shop.command("PROMOTE", "v2");
  await until("promoted");
  await eventually(() => events.length === 5);
  expect(story(events)).toEqual(["step 0", "started 0", "step 1", "paused 1", "promoted 2"]);
  for (const each of events)
    expect(each).toMatchObject({ requestId: "ci-4711", cluster: "sandbox", namespace: shop.namespace, name: "v2" });
  expect((await shop.until("v2", ({ archived }) => archived)).outbox).toBeUndefined();
});

test("a sink gets only the types and namespaces that it asks for", async () => {
  const [outcomes, elsewhere] = [await receiver(), await receiver()];
  const events = {
    outcomes: { ...outcomes.sink, types: ["aborted"] },
    elsewhere: { ...elsewhere.sink, namespaces: ["other"] },
  };
  const shop = await modelShop({ events }, ENV);
  await shop.start("v2", canary(holdAt(20), { change: { images: { app: "web:crash" } }, progressDeadline: 1 }));
  expect((await outcomes.until("aborted")).message).toMatch(/CrashLoopBackOff/);
  expect([outcomes.events.length, elsewhere.events.length]).toEqual([1, 0]);
});

test("a failing sink holds up neither the release nor the others, and gets its events once it is back", async () => {
  let status = 503;
  const [failing, healthy] = [await receiver(() => status), await receiver()];
  const shop = await modelShop({ events: { failing: failing.sink, healthy: healthy.sink } }, ENV);
  await shop.start("v2", canary([]));
  await healthy.until("promoted");
  await eventually(() => failing.calls.length >= 2);
  status = 200;
  await Promise.all([failing.until("started"), failing.until("promoted")]);
  expect(healthy.events).toHaveLength(2);
  expect(JSON.stringify(shop.engine?.logs)).not.toContain(SIGNING_SECRET);
});

test("events that could not be queued stay in the status until the sweep hands them over", async () => {
  const { sink, until } = await receiver();
  const shop = await modelShop({ events: { ci: sink } }, ENV);
  const { queues } = shop.engine.ports;
  const { send } = queues;
  queues.send = (queue, ...rest) => (queue === "notify" ? Promise.reject(new Error("down")) : send(queue, ...rest));
  await shop.start("v2", canary([]));
  expect((await shop.ends("v2", "Succeeded")).outbox.map(({ type }) => type)).toEqual(["started", "promoted"]);
  queues.send = send;
  await Promise.all([until("started"), until("promoted")]);
});

test("a deleted Release still tells of its abort", async () => {
  const { sink, until } = await receiver();
  const shop = await modelShop({ events: { ci: sink } }, ENV);
  await shop.start("v2", canary(holdAt(20)));
  await shop.paused("v2");
  await shop.delete("Release", "v2");
  expect((await until("aborted")).message).toBe("The Release was deleted.");
});

test("a refused request is told under its id, even one that cannot be parsed", async () => {
  const { events, sink } = await receiver();
  const shop = await modelShop({ events: { ci: sink } }, ENV);
  await shop.send({ action: "START", id: "typo", name: "v2", spec: canary([{ setWeight: 200 }]) });
  await shop.engine.send("{");
  await eventually(() => events.length === 2);
  expect(events).toContainEqual(
    expect.objectContaining({
      type: "refused",
      requestId: "typo",
      action: "START",
      message: expect.stringContaining("setWeight"),
    }),
  );
  expect(events).toContainEqual(
    expect.objectContaining({ type: "refused", message: expect.stringContaining("not JSON") }),
  );
});

test("baton run delivers its events before it exits", async () => {
  const { events, sink } = await receiver();
  const shop = await modelShop();
  const config = scratchFile("baton.config.yaml", { events: { ci: sink } });
  const args = [
    "run",
    "-f",
    shop.releaseFile("v2", canary([{ setWeight: 20 }])),
    "-n",
    shop.namespace,
    "--config",
    config,
  ];
  expect((await runBaton(args, { ...shop.env(), ...ENV })).code).toBe(0);
  expect(events.map(({ type }) => type)).toEqual(["started", "step", "promoted"]);
  expect((await shop.get("Release", "v2")).status.outbox).toBeUndefined();
});

test("events say what, who and why, and tell a wait for a person and a rollback from the rest", async () => {
  const { events, sink } = await receiver();
  const shop = await modelShop({ events: { ci: sink } }, ENV);
  const told = (fields: object) =>
    expect.poll(() => events, { timeout: 30_000 }).toContainEqual(expect.objectContaining(fields));
  const spec = canary([{ setWeight: 20 }, { pause: { duration: "1h" } }, { pause: {} }]);
  const images = [{ container: "app", from: "web:1", to: "web:2" }];
  await shop.send({ action: "START", name: "v2", spec, actor: "ci", reason: "build 7" });
  await told({ type: "started", images, command: "START", actor: "ci", reason: "build 7", rollback: false });
  await told({ type: "paused", step: 1, progress: "2/3", needsPerson: false, pauseReasons: ["CanaryPauseStep"] });

  await shop.command("PAUSE", "v2", { actor: "on-call", reason: "looking" });
  const resume = `Paused by request. Go on with: baton resume v2 -n ${shop.namespace}`;
  await told({ type: "paused", needsPerson: true, command: "PAUSE", actor: "on-call", message: resume });
  await shop.command("RESUME", "v2");
  await shop.command("PROMOTE", "v2", { actor: "owner" });
  await told({ type: "step", step: 2, command: "PROMOTE", actor: "owner" });
  await told({ type: "paused", step: 2, needsPerson: true, message: expect.stringContaining("baton promote v2 -n") });

  await shop.command("PROMOTE", "v2", { full: true });
  await shop.ends("v2", "Succeeded");
  await shop.command("ROLLBACK", "v2", { actor: "on-call", reason: "errors" });
  const back = [{ container: "app", from: "web:2", to: "web:1" }];
  await told({
    type: "promoted",
    rollback: true,
    images: back,
    command: "ROLLBACK",
    actor: "on-call",
    reason: "errors",
  });

  await shop.send({ action: "START", name: "v3", spec, actor: "ci" });
  await shop.paused("v3");
  await shop.command("ABORT", "v3", { actor: "on-call", reason: "latency" });
  await told({ type: "aborted", name: "v3", command: "ABORT", actor: "on-call", reason: "latency", rollback: false });
});
