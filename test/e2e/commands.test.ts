import { expect, vi } from "vitest";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const ago = (seconds) => ({ issuedAt: new Date(Date.now() - seconds * 1000).toISOString() });
const reasons = ({ pauseConditions }) => pauseConditions.map(({ reason }) => reason).sort();

async function paused(shop, steps = [...holdAt(20), ...holdAt(50)]) {
  await shop.deploy();
  await shop.start("v2", canary(steps));
  return shop.paused("v2", 1);
}

/** Sends the same message twice, and returns once both have been handled. */
async function twice(shop, request) {
  const message = { id: `twice-${request.action}-${shop.namespace}`, ...ago(0), ...request };
  const handled = () => shop.engine.logs.filter(({ id }) => id === message.id).length;
  for (const count of [1, 2]) {
    await shop.send(message);
    await eventually(handled, (seen) => seen === count);
  }
}

test("a user's pause and a pause step are independent", async ({ shop }) => {
  const [step] = (await paused(shop)).pauseConditions;
  await twice(shop, { action: "PAUSE", name: "v2" });
  await eventually(
    () => shop.get("Release", "v2"),
    ({ spec }) => spec.paused,
  );
  expect(reasons(await shop.paused("v2"))).toEqual(["CanaryPauseStep", "UserPause"]);

  await twice(shop, { action: "RESUME", name: "v2" });
  await eventually(
    () => shop.get("Release", "v2"),
    ({ spec }) => !spec.paused,
  );
  expect((await shop.paused("v2", 1)).pauseConditions).toEqual([step]);

  await shop.command("PAUSE", "v2");
  await shop.command("PROMOTE", "v2");
  expect((await shop.until("v2", (status) => reasons(status).join() === "UserPause")).step).toBe(1);
  await shop.command("RESUME", "v2");
  await shop.paused("v2", 3);
});

test("between PAUSE and RESUME the newer wins, in whichever order they come", async ({ shop }) => {
  await paused(shop);
  await shop.command("RESUME", "v2", ago(30));
  expect((await shop.command("PAUSE", "v2", ago(40))).result).toBe("ignored");
  expect((await shop.command("PAUSE", "v2", ago(10))).result).toBe("applied");
  expect((await shop.command("RESUME", "v2", ago(20))).result).toBe("ignored");
  expect(reasons(await shop.paused("v2"))).toContain("UserPause");
  expect((await shop.command("RESUME", "v2", ago(5))).result).toBe("applied");
});

test("a PROMOTE ends one pause, however often it comes, and never a later one", async ({ shop }) => {
  await paused(shop);
  const early = ago(0);
  expect((await shop.command("PROMOTE", "v2", { step: 3 })).result).toBe("ignored");
  await twice(shop, { action: "PROMOTE", target: { name: "web" }, step: 1, ...early });
  await shop.paused("v2", 3);
  expect((await shop.command("PROMOTE", "v2", early)).detail).toMatch(/began after it was issued/);
  await shop.paused("v2", 3);
});

test("a full PROMOTE skips all that is left", async ({ shop }) => {
  await paused(shop, [...holdAt(20), { pause: { duration: "3d" } }, ...holdAt(50)]);
  await twice(shop, { action: "PROMOTE", name: "v2", full: true });
  const { history } = await shop.ends("v2", "Succeeded");
  expect(history.filter(({ type }) => type === "step").map(({ state }) => state)).toEqual(["completed", "terminated"]);
  expect(await shop.image()).toBe("web:2");
});

test("only a newer RESUME retries an aborted Release, from a fresh claim", async ({ shop }) => {
  await paused(shop);
  const before = ago(1);
  await twice(shop, { action: "ABORT", name: "v2" });
  await shop.ends("v2", "Aborted");
  expect((await shop.command("RESUME", "v2", before)).detail).toBe("the abort is newer");
  expect((await shop.command("PROMOTE", "v2")).result).toBe("refused");

  const between = ago(0.001);
  await twice(shop, { action: "RESUME", name: "v2" });
  const retried = await shop.paused("v2", 1);
  expect(retried.attempt).toBe(2);
  expect(retried.abortedAt).toBeUndefined();
  expect((await shop.command("ABORT", "v2", between)).detail).toMatch(/newer RESUME/);
});

test("an aborted Release that is no longer the latest cannot be resumed", async ({ shop }) => {
  await paused(shop);
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  await shop.start("v3", canary([]));
  await shop.ends("v3", "Succeeded");
  await shop.command("RESUME", "v2");
  expect(await shop.refusal("RESUME")).toMatch(/v3 is the target's latest/);
});

test("an ABORT of a success points to ROLLBACK, which goes back once", async ({ shop }) => {
  await shop.deploy();
  const { template } = (await shop.get("Deployment", "web")).spec;
  const patch = { spec: { containers: [{ name: "app", image: "web:2", env: [{ name: "NEW", value: "1" }] }] } };
  await shop.start("v2", canary([], { change: { patch } }));
  await shop.ends("v2", "Succeeded");
  await shop.command("ABORT", "v2");
  expect(await shop.refusal("ABORT")).toMatch(/send ROLLBACK/);

  await twice(shop, { action: "ROLLBACK", target: { name: "web" } });
  const names = (await shop.list("Release")).map(({ metadata }) => metadata.name);
  expect(names).toEqual(["v2", expect.stringMatching(/^web-rollback-/)]);
  await shop.ends(names[1], "Succeeded");
  expect((await shop.get("Deployment", "web")).spec.template).toEqual(template);
  await shop.expectNoTrace();
});

test("a repeated START is a no-op; another spec, or an older START, is refused", async ({ shop }) => {
  await shop.deploy();
  await twice(shop, { action: "START", name: "v2", spec: canary(holdAt(20)), labels: { team: "shop" } });
  await shop.paused("v2");
  await shop.send({ action: "START", id: "other-spec", name: "v2", spec: canary(holdAt(30)) });
  await shop.send({ action: "START", name: "v1-late", spec: canary([]), ...ago(60) });
  expect(await shop.refusal("other-spec")).toMatch(/exists with another spec/);
  expect(await shop.refusal("v1-late")).toMatch(/older than the target's latest/);
  expect(await shop.list("Release", "team=shop")).toHaveLength(1);
  expect(await shop.list("Release")).toHaveLength(1);
});

test("a command that overtakes its START is retried", async ({ shop }) => {
  await shop.deploy();
  const started = ago(1);
  await shop.send({ action: "ABORT", name: "v2" });
  await eventually(() => shop.engine.logs.some(({ reason }) => reason === `there is no Release ${shop.namespace}/v2`));
  await shop.send({ action: "START", name: "v2", spec: canary(holdAt(20)), ...started });
  await shop.ends("v2", "Aborted");
  // The ABORT may land in mid-claim. An empty canary that the claim still makes then is the sweep's to remove.
  expect((await shop.canary())?.spec.replicas ?? 0).toBe(0);
  await vi.waitFor(() => shop.expectNoTrace(), { timeout: 30_000, interval: 300 });
});

test("PROMOTE expires after an hour, ABORT never does, and the future is refused", async ({ shop }) => {
  await paused(shop);
  expect((await shop.command("PROMOTE", "v2", ago(3700))).detail).toMatch(/expired after 1h/);
  expect((await shop.command("RESUME", "v2", ago(-600))).detail).toMatch(/in the future/);
  expect((await shop.command("ABORT", "v2", ago(86_400))).result).toBe("applied");
});

test("the history holds what was found, each step, each command and the outcome", async ({ shop }) => {
  await paused(shop, holdAt(20));
  expect((await shop.baton("promote", "deploy/web", "--reason", "looks \u001b[31mgood")).code).toBe(0);
  const { history, templates } = await shop.ends("v2", "Succeeded");
  expect(history).toMatchObject([
    { type: "command", action: "START", sender: expect.any(String) },
    {
      type: "attempt",
      found: { workload: { name: "web", replicas: 4 }, service: { spec: { selector: { app: "web" } } } },
    },
    {
      type: "step",
      state: "completed",
      weight: { requested: 20, actual: 20 },
      pods: [{ node: expect.any(String), ip: expect.any(String) }],
    },
    { type: "step", state: "completed", description: "pause until promoted" },
    { type: "command", action: "PROMOTE", actor: "tester", result: "applied" },
    { type: "outcome", phase: "Succeeded" },
  ]);
  expect([templates.stable, templates.next].map(({ spec }) => spec.containers[0].image)).toEqual(["web:1", "web:2"]);
  const { stdout } = await shop.baton("history", "deploy/web");
  expect(stdout).toMatch(/"web:1" → "web:2"[\s\S]*Step 1, set weight 20%: completed[\s\S]*PROMOTE by tester/);
  expect(stdout).not.toContain("\u001b");
});

test("the sweep keeps a target's last ten finished Releases", async ({ shop }) => {
  await shop.deploy({ image: "web:2", replicas: 1 });
  for (let index = 1; index <= 12; index++) {
    await shop.start(`r${index}`, canary([]));
    await shop.ends(`r${index}`, "Succeeded");
  }
  const left = await eventually(
    () => shop.list("Release"),
    (releases) => releases.length === 10,
  );
  expect(left.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(["r3", "r12"]));
});
