// What `kubectl describe` tells of a Release, from an engine that has only the rights that `baton install` gives.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { findPrograms } from "../sandbox/programs.ts";
import { eventually } from "./harness/eventually.ts";
import type { Shop } from "./harness/shop.ts";
import { sandbox, testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

/** Baton's Events as kubectl prints them, without their age, once `last` is among them. */
async function described(shop: Shop, subject: string, last: string): Promise<string[]> {
  const { kubectl } = await findPrograms();
  const args = ["describe", subject, "-n", shop.namespace, "--kubeconfig", sandbox.adminKubeconfig, "--cache-dir="];
  const look = async () => {
    const { stdout } = await promisify(execFile)(kubectl, args);
    return [...stdout.matchAll(/^ +(Normal|Warning) +(\w+) +\S+ +baton +(.*)$/gm)].map((row) => row.slice(1).join(" "));
  };
  return eventually(look, (lines) => lines.some((line) => line.includes(last)));
}

test("a release is told step by step, on the Release and on its target", async ({ shop, expect }) => {
  await shop.deploy();
  await shop.send({ action: "START", name: "v2", spec: canary(holdAt(20)), actor: "ci", reason: "build 7" });
  await shop.paused("v2");
  await shop.command("PROMOTE", "v2", { actor: "on-call", reason: "looks fine" });
  await shop.ends("v2", "Succeeded");
  const story = await described(shop, "releases.baton.dev/v2", "Promoted");
  expect(story).toEqual([
    "Normal Started Releasing web:1 → web:2, started by ci: build 7",
    "Normal Step Step 1 of 2: set weight 20%",
    "Normal Step Step 2 of 2: pause until promoted",
    expect.stringMatching(`^Normal Paused .*baton promote v2 -n ${shop.namespace}$`),
    "Normal Command PROMOTE by on-call: looks fine",
    expect.stringMatching(/^Normal Promoting /),
    expect.stringMatching(/^Normal Promoted /),
  ]);
  const onTarget = await described(shop, "deploy/web", "Promoted");
  expect(onTarget.toSorted()).toEqual(story.map((line) => line.replace(/^\w+ \w+ /, "$&Release v2: ")).sort());
});

test("a failed metric, a crash loop and an abort are warnings on the target", async ({ shop, expect }) => {
  await shop.deploy();
  const metrics = [{ name: "restarts", provider: "pods", query: "restarts", min: 1 }];
  await shop.start("v2", canary([{ setWeight: 20 }, { analysis: { interval: 1, metrics } }]));
  await shop.ends("v2", "Aborted");
  await shop.start("v3", canary(holdAt(20), { change: { images: { app: "web:crash" } } }));
  await shop.until("v3", ({ message }) => message.includes("CrashLoopBackOff"));
  await shop.command("ABORT", "v3", { actor: "on-call", reason: "crashes" });
  const lines = await described(shop, "deploy/web", "Aborted Release v3");
  expect(lines.filter((line) => line.startsWith("Warning")).sort()).toEqual([
    expect.stringMatching(/^Warning Aborted Release v2: Metric restarts failed/),
    expect.stringMatching(/^Warning Aborted Release v3: Aborted by on-call: crashes/),
    expect.stringMatching(/^Warning Aborting Release v2: Metric restarts failed/),
    "Warning Aborting Release v3: Aborted by on-call: crashes",
    expect.stringMatching(/^Warning CrashLoop Release v3: .*CrashLoopBackOff/),
    "Warning MetricFailed Release v2: Metric restarts failed: 0 is below min 1",
  ]);
});

test("a namespace that is being deleted takes no Events, and that is no cause for a warning", async ({
  shop,
  expect,
}) => {
  await shop.deploy();
  await shop.start("v2", canary(holdAt(20)));
  await shop.paused("v2");
  await shop.close();
  await eventually(
    () => shop.get("Release", "v2"),
    (release) => !release,
  );
  const warnings = shop.engine.logs.filter(({ message }) => /Kubernetes Events/.test(message));
  expect(warnings).toEqual([]);
});
