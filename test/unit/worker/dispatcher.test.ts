// The order in which a worker serves tenants, on a cluster that answers only when the test lets it.
import { setImmediate as settled } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { Dispatcher } from "../../../shared/hosts/worker/dispatcher.ts";
import { startEngine } from "../../../shared/hosts/worker/engine.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { canary } from "../../fixtures/workloads.ts";

function stalledWorld() {
  const calls: string[] = [];
  const answers: (() => void)[] = [];
  const hang = (what: string) => new Promise<void>((resolve) => calls.push(what) && answers.push(resolve));
  const clusterOf = (name = "prod") => ({
    name,
    aws: {},
    kube: new KubeClient(async ({ path }) => {
      await hang(`${name} ${path.replace(/.*namespaces\/(.*)\/releases/, "$1")}`);
      return { status: 503, body: "busy" };
    }),
  });
  const sinks = { names: ["slow", "fast"], wanting: () => [], deliver: hang };
  const base = { clusters: { names: ["prod"], get: clusterOf }, sinks, now: Date.now, log: () => {} };
  const ports = { ...base, queues: { send: async () => {}, retryIn: async () => {} } };
  const dispatcher = new Dispatcher();
  const stopping = new AbortController();
  const answerAll = () => {
    for (const answer of answers.splice(0)) answer();
  };
  onTestFinished(() => {
    stopping.abort();
    answerAll();
  });
  const send = (queue, message: object) => {
    const delivery = { id: "m", receipt: "", body: JSON.stringify(message), receives: 1, sentAt: Date.now() };
    dispatcher.dispatch(ports, queue, delivery, { signal: stopping.signal, retryIn: async () => {} });
  };
  return { base, calls, send, answerAll };
}

const times = (count: number) => Array.from({ length: count }, (_, index) => index);
const baton = (namespace: string, name: string, more = {}) => ({
  cluster: "prod",
  namespace,
  name,
  uid: name,
  seq: 1,
  ...more,
});

test.each(["PROMOTE", "ABORT"])("500 of %s for one Release keep no ABORT of another waiting", async (action) => {
  const { calls, send } = stalledWorld();
  for (const _ of times(500)) send("requests", { action, namespace: "shop", name: "noisy" });
  send("requests", { action: "ABORT", namespace: "shop", name: "quiet" });
  await settled();
  expect(calls).toContain("prod shop/quiet");
  expect(calls.length).toBeLessThanOrEqual(3);
});

test("behind 300 STARTs an abort goes at once, and another namespace's START is next", async () => {
  const { calls, send, answerAll } = stalledWorld();
  const start = (namespace: string, name: string) =>
    send("requests", { action: "START", namespace, name, spec: canary([]) });
  for (const index of times(300)) start("shop", `v${index}`);
  start("blog", "v2");
  send("requests", { action: "abort", namespace: "shop", name: "bad" });
  send("release-deployment", baton("shop", "worse"));
  await settled();
  expect(calls).toEqual(expect.arrayContaining(["prod shop/bad", "prod shop/worse"]));
  const begun = calls.length;
  expect(begun).toBeLessThanOrEqual(10);
  answerAll();
  await eventually(() => calls.length > 12);
  expect(calls.slice(begun, begun + 2)).toContain("prod blog/v2");
});

test("a sink or a cluster that hangs takes no turn from another", async () => {
  const { calls, send } = stalledWorld();
  for (const index of times(50)) {
    send("notify", { sink: "slow", event: { id: "e", name: `v${index}` } });
    send("scale-canary", baton("shop", `v${index}`, { cluster: "down" }));
  }
  send("notify", { sink: "fast", event: { id: "e", name: "v0" } });
  send("claim-deployment", baton("blog", "v2"));
  await settled();
  expect(calls).toEqual(expect.arrayContaining(["fast", "prod blog/v2"]));
});

test("measurements that hang give up their turns", async () => {
  const { calls, send } = stalledWorld();
  for (const index of times(30)) send("run-analysis", baton("shop", `v${index}`));
  send("claim-deployment", baton("blog", "v2"));
  await eventually(() => calls.length === 31);
  expect(calls.indexOf("prod blog/v2")).toBeLessThan(10);
});

test("an object's batons do not pile up in memory, and its delayed one can be hastened", async () => {
  const { base, calls, answerAll } = stalledWorld();
  const { batons, stop } = startEngine(base);
  const send = (seq: number) => batons.send("evaluate-pause", JSON.stringify(baton("shop", "v2", { seq })), 600_000);
  for (const seq of [1, 3, 3, 2]) send(seq);
  expect([3, 4].map((seq) => batons.holds(baton("shop", "v2", { seq })))).toEqual([true, false]);
  expect(batons.pausing("prod")).toBe(1);
  expect(batons.hasten(baton("shop", "v2"))).toBe(true);
  await settled();
  expect(calls).toEqual(["prod shop/v2"]);
  expect(batons.hasten(baton("shop", "v2"))).toBe(false);
  answerAll();
  await stop();
});
