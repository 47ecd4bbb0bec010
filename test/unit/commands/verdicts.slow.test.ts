import { expect, test } from "vitest";
import { policy } from "../../e2e/harness/policies.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { holdAt, releaseDocument } from "../../fixtures/workloads.ts";
import { hold, to } from "./steps.ts";

test.for([[[]], [["--direct"]]])("a command exits 0 only if what it asked for holds, with %j", async ([way]) => {
  const shop = await modelShop({});
  await hold(shop, [...holdAt(25), ...holdAt(50)]);
  const code = async (...args: string[]) => (await shop.baton(...args, ...way)).code;
  expect(await shop.baton("promote", "v2", "--step", "3", ...way)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("it is for step 4, and the Release is at step 2"),
    stderr: expect.stringContaining("--step counts from 0"),
  });
  expect(await code("resume", "v2")).toBe(1);
  expect(await code("rollback", "v2")).toBe(2);
  expect(await code("promote", "v2", "--step", "1", "--id", "approval")).toBe(0);
  await shop.paused("v2", 3);
  expect(await code("promote", "v2", "--step", "1", "--id", "approval")).toBe(0);
  expect(await code("promote", "deploy/web", "--step", "1")).toBe(1);
  expect(await code("abort", "v2", "--id", "approval")).toBe(1);
  expect(await code("abort", "v2")).toBe(0);
  await shop.ends("v2", "Aborted");
  expect(await code("abort", "deploy/web")).toBe(0);
  expect(await code("promote", "v2")).toBe(2);
});

test("a command for a Release that does not exist exits 2, and a PROMOTE is not left in the queue", async () => {
  const shop = await modelShop({});
  const [promoted, aborted] = await Promise.all([shop.baton("promote", "v2", "--full"), shop.baton("abort", "v9")]);
  expect(promoted).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("there is no Release") });
  expect(aborted).toMatchObject({ code: 2, stdout: expect.stringContaining("ABORT sent") });
});

test("a command that its sender may not give does not exit 0", async () => {
  const shop = await modelShop({ senders: [{ id: "nobody" }] });
  await shop.apply(releaseDocument("v2", to("web:2", holdAt(50))));
  await shop.paused("v2");
  expect((await shop.baton("abort", "v2", "--timeout", "1s")).code).toBe(4);
  expect(await shop.refusal("ABORT")).toMatch(/may not ABORT/);
});

test("with no cluster to read, a command is sent and says that its verdict is not known", async () => {
  const shop = await modelShop({});
  await hold(shop);
  const sent = await runBaton(["promote", "v2", "-n", shop.namespace], { BATON_QUEUE_URL: shop.engine?.queueUrl });
  expect(sent).toMatchObject({ code: 0, stderr: expect.stringContaining("not known") });
  await shop.ends("v2", "Succeeded");
});

const CONFIG = {
  providers: { numbers: { web: { url: "http://127.0.0.1:9" } } },
  hooks: { ok: { url: "http://127.0.0.1:9", signingSecret: { env: "HOOK_SECRET" } } },
};
const ANALYSIS = { analysis: { interval: 1, metrics: [{ name: "errors", provider: "numbers", query: "/", max: 1 }] } };

test.for([
  ["its spec", (shop) => shop.apply(releaseDocument("v2", to("web:2", [{ setWeight: 50 }, ANALYSIS])))],
  [
    "its policy",
    async (shop) => {
      await shop.apply(policy([{ setWeight: 50 }, ANALYSIS]));
      await shop.apply(releaseDocument("v2", { target: { name: "web" }, change: { images: { app: "web:2" } } }));
    },
  ],
] as const)("a machine with no config does not fail a Release for a provider in %s", async ([, create]) => {
  const shop = await modelShop();
  await create(shop);
  for (const action of ["pause", "resume"]) {
    const outcome = await shop.baton(action, "v2", "--direct");
    expect(outcome).toMatchObject({ code: 0, stderr: expect.stringContaining('no provider "numbers"') });
    expect((await shop.get("Release", "v2")).status.stage).toBe("claim");
  }
  expect((await shop.baton("abort", "v2", "--direct")).code).toBe(0);
  await shop.ends("v2", "Aborted");
});

test.for([
  ["measurement", ANALYSIS],
  ["gate call", { gate: { hook: "ok" } }],
] as const)("a machine with no config leaves a %s to an engine", async ([, step]) => {
  const shop = await modelShop();
  const file = shop.releaseFile("v2", to("web:2", [...holdAt(50), step]));
  const stopping = new AbortController();
  const args = ["run", "-f", file, "-n", shop.namespace, "--config", scratchFile("config.yaml", CONFIG)];
  const running = runBaton(args, shop.env(), { signal: stopping.signal });
  await shop.paused("v2");
  stopping.abort();
  await running;

  const promoted = await shop.baton("promote", "v2", "--direct", "--wait", "--timeout", "3s");
  expect(promoted).toMatchObject({ code: 4, stderr: expect.stringContaining("left to an engine") });
  expect(await shop.baton("run", "-f", file)).toMatchObject({ code: 2, stderr: expect.stringContaining("--config") });
  const { status } = await shop.get("Release", "v2");
  expect(status).toMatchObject({ phase: "Progressing", step: 2 });
  expect(JSON.stringify(status)).not.toMatch(/has no (provider|hook)/);
});
