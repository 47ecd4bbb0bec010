// Analysis under faults that are too rare, or too precisely placed, to leave to seeds.

import { expect, test } from "vitest";
import { MINUTE } from "../../shared/contract/duration.ts";
import { isReady } from "../model/kinds.ts";
import { LIMIT, modelQuery, type Temper } from "./engine/probes.ts";
import { modelJob } from "./scenarios/analyses.ts";
import { Script } from "./script.ts";

function analysis(temper: Temper) {
  const metric = { name: "errors", provider: "prompt", query: modelQuery("errors", temper, "value"), max: LIMIT };
  return { interval: 20, count: 2, metrics: [metric] };
}

async function measuring(temper: Temper): Promise<Script> {
  const script = new Script({ router: "httpRoute" });
  script.start([{ setWeight: 20 }, { analysis: analysis(temper) }]);
  await script.until((status) => status?.stage === "analyze");
  await script.sim.runFor(5000);
  return script;
}

test("drift voids a window even if the hop that repairs it then crashes", async () => {
  const script = await measuring("good");
  script.app.meddle("traffic");
  script.app.patch(script.app.routeManifest(), { spec: script.app.routeManifest().spec });
  let struck = false;
  script.sim.platform.traps.push(({ what }) => {
    if (script.status?.stage !== "analyze" || !/^PUT .*httproutes/.test(what)) return undefined;
    struck = true;
    return { crashAfter: true };
  });
  expect((await script.finish())?.phase).toBe("Succeeded");
  expect(struck).toBe(true);
});

test("a failure aborts a paused Release, though a full PROMOTE waits behind the pause", async () => {
  const script = await measuring("bad");
  script.send("PAUSE");
  await script.until((status) => status?.phase === "Paused");
  script.sim.request(script.app, { action: "PROMOTE", name: "web-v2", full: true });
  expect((await script.finish())?.message).toMatch(/^Metric errors failed/);
});

test("a cluster that refuses Baton does not make it measure without a break", async () => {
  const script = await measuring("good");
  script.app.patch({ kind: "Deployment", metadata: { name: "web" } }, { spec: { replicas: 10 } });
  script.app.site.cluster.admit((_, after) =>
    after?.kind === "Deployment" && script.sim.platform.acting ? { status: 403, message: "denied" } : undefined,
  );
  await script.sim.runFor(3 * MINUTE);
  expect(script.sim.violation).toBeUndefined();
  expect(script.status?.message).toMatch(/refused.*denied/);
  expect(script.sim.counts["readings/pass"]).toBeLessThan(30);
});

const smoke = (temper: Temper) => [
  { setWeight: 20 },
  { analysis: { metrics: [{ name: "smoke", ...modelJob("smoke", temper) }] } },
];

test.for([
  ["bad", /failed \(BackoffLimitExceeded\)/],
  ["down", /cannot start: .*ImagePullBackOff/],
  ["silent", /failed \(DeadlineExceeded\)/],
] as const)("a %s Job aborts with its reason", async ([temper, reason]) => {
  const script = new Script();
  script.start(smoke(temper));
  expect((await script.finish())?.message).toMatch(reason);
});

test("a crash loop aborts at the first measurement of restarts, not at the deadline", async () => {
  const script = new Script();
  const steps = [{ setWeight: 20 }, { pause: {} }];
  const metrics = [{ name: "restarts", provider: "pods", query: "restarts", max: 0 }];
  script.start([], { strategy: { canary: { steps, analysis: { metrics } } } }, "crash");
  await script.sim.runFor(MINUTE);
  expect(script.status?.ending?.reason).toMatch(/^Metric restarts failed: 3 is above max 0/);
});

test("a canary that gains a ready pod within every deadline is waited for", async () => {
  const script = new Script({ router: "httpRoute", replicas: 4 });
  script.start([{ setWeight: 100 }, { pause: {} }], { progressDeadline: "1m" }, "unready");
  const unready = () => script.app.list("Pod").filter((pod) => !isReady(pod) && pod.status.phase === "Running");
  await script.until(() => unready().length === 4);
  for (const pod of unready()) {
    await script.sim.runFor(40_000);
    script.app.site.cluster.setReady(pod, true);
  }
  await script.until((status) => status?.phase === "Paused" || status?.ending !== undefined);
  expect(script.status?.phase).toBe("Paused");
});
