// What a function does while it keeps the baton: turns in a row, watches, and lists from the cache.
import { expect, onTestFinished, test, vi } from "vitest";
import type { KubeRequest, KubeResponse } from "../../shared/adapters/kube/transport.ts";
import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import { MINUTE, SECOND } from "../../shared/contract/duration.ts";
import { Script } from "./script.ts";

const STEPS = [{ setWeight: 25 }, { setWeight: 50 }, { setWeight: 100 }];

function recordCalls({ sim }: Script): string[] {
  const calls: string[] = [];
  sim.platform.traps.push(({ what }) => void calls.push(what));
  return calls;
}

/** Has the API server answer some requests in another way. */
function intercept({ app: { site } }: Script, answer: (request: KubeRequest) => KubeResponse | undefined): void {
  const serve = site.serve.bind(site);
  site.serve = (request) => answer(request) ?? serve(request);
}

test("a release with no pauses sends one message to each function, and never polls", async () => {
  const script = new Script({ replicas: 8 });
  const calls = recordCalls(script);
  script.start(STEPS, { drain: 0 });
  expect((await script.finish())?.phase).toBe("Succeeded");
  expect(calls.filter((call) => call.startsWith("SEND"))).toEqual(
    ["claim-deployment", "scale-canary", "shift-traffic", "promote-service", "release-deployment"].map(
      (name) => `SEND ${name}`,
    ),
  );
});

test.each([
  ["is refused", { status: 403, body: "cannot watch resource" }],
  ["fails", { status: 500, body: "etcd is unavailable" }],
])("where every watch %s, the release goes on by polls and says nothing of it", async (_, response) => {
  const script = new Script();
  const errors: string[] = [];
  script.sim.platform.errorListeners.push((_by, reason) => errors.push(reason));
  intercept(script, ({ query }) => (query?.watch ? response : undefined));
  const calls = recordCalls(script);
  script.start(STEPS);
  expect((await script.finish())?.phase).toBe("Succeeded");
  expect(calls).toContainEqual(expect.stringMatching(/^WATCH/));
  expect(errors).toEqual([]);
});

test.each([false, true])("pods that never start are not watched for ever (paused: %s)", async (paused) => {
  const script = new Script();
  script.start(STEPS, { progressDeadline: "1h" }, "crash");
  await script.until((status) => status?.baton.watch?.on === "canary");
  if (paused) script.send("PAUSE");
  const began = script.sim.time.now;
  await script.until(() => script.sim.time.now > began + 3 * MINUTE);
  const calls = recordCalls(script);
  await script.until(() => script.sim.time.now > began + 8 * MINUTE);
  expect(calls.filter((call) => call.startsWith("WATCH"))).toEqual([]);
  expect(calls.filter((call) => call === "SEND scale-canary").length).toBeLessThanOrEqual(11);
});

test("an abort does not wait for a watch to end", async () => {
  const script = new Script();
  script.start(STEPS, {}, "crash");
  await script.until((status) => status?.baton.watch?.on === "canary");
  const sent = script.sim.time.now;
  script.send("ABORT");
  await script.until((status) => status?.abortedAt !== undefined);
  expect(script.sim.time.now - sent).toBeLessThan(SECOND);
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("a function that wakes from a watch after an abort writes nothing", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start(STEPS);
  const land = await script.stall(/^WATCH .*\/httproutes/);
  script.send("ABORT");
  await script.until((status) => status?.stage === "done");
  const writers: string[] = [];
  script.sim.changeListeners.push(({ by }) => writers.push(by?.trigger ?? ""));
  land();
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(writers).not.toContain("shift-traffic");
});

test("a cache that has lost every ReplicaSet and endpoint ends no release and moves no traffic", async () => {
  const script = new Script({ router: "httpRoute" });
  let lies = 0;
  intercept(script, ({ path, query }) => {
    if (query?.resourceVersion !== "0" || !/(replicasets|endpointslices)$/.test(path)) return undefined;
    lies++;
    return { status: 200, body: { metadata: { resourceVersion: "1" }, items: [] } };
  });
  script.start([{ setWeight: 25 }, { pause: { duration: "2m" } }]);
  await script.until((status) => status?.stage === "pause");
  const calls = recordCalls(script);
  await script.until((status) => status?.stage !== "pause");
  expect(lies).toBeGreaterThan(10);
  expect(calls.filter((call) => /^PUT(?!.*\/releases\/)/.test(call))).toEqual([]);
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("a controller that undoes an abort's route at once does not make it loop hot", async () => {
  const script = new Script({ router: "httpRoute" });
  const { sim, app } = script;
  script.start([{ setWeight: 25 }, { pause: {} }]);
  await script.until((status) => status?.stage === "pause");
  const { spec } = app.route;
  const end = sim.time.now + MINUTE;
  let undone = 0;
  // The gateway is too slow to accept the route before it has been undone.
  app.site.cluster.admit((before, after) =>
    after?.kind === "HTTPRoute" && after.status !== before?.status ? { message: "later" } : undefined,
  );
  app.meddle("traffic");
  sim.changeListeners.push(({ by, object }) => {
    if (!by || object.kind !== "HTTPRoute") return;
    sim.time.after(10, () => {
      undone++;
      app.patch(object, { spec });
    });
  });
  script.send("ABORT");
  await script.until(() => sim.time.now > end);
  expect(undone).toBeGreaterThan(5);
  expect(undone).toBeLessThanOrEqual(60);
});

test("a load balancer is asked once a turn, however many pods end meanwhile", async () => {
  const script = new Script({ router: "albIngress", replicas: 20 });
  script.start([{ setWeight: 100 }, { pause: {} }], { drain: 0 });
  await script.until((status) => status?.stage === "pause");
  const verify = vi.spyOn(ROUTERS.albIngress, "verify");
  onTestFinished(() => verify.mockRestore());
  script.send("ABORT");
  expect((await script.finish())?.phase).toBe("Aborted");
  expect(verify.mock.calls.length).toBeGreaterThan(0);
  expect(verify.mock.calls.length).toBeLessThan(10);
});
