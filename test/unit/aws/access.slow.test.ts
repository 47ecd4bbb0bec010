import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { checkSender } from "../../../shared/core/release/commands/senders.ts";
import { inspectHandler } from "../../../shared/engine/inspect/inspect.ts";
import { runBaton } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";
import { startWeb } from "../../stand-ins/web.ts";

/** What the embedded SQS server gives as every message's SenderId. */
const SENDER = "000000000000";

afterEach(() => vi.unstubAllEnvs());

test.for([
  ["AROACI:build-7", "START", "prod", "shop", true],
  ["AROACI:build-7", "ABORT", "prod", "shop", false],
  ["AROACI:build-7", "START", "prod", "bank", false],
  ["AROACI:build-7", "START", "staging", "shop", false],
  ["AROACIX:build-7", "START", "prod", "shop", false],
  ["AROAOPS:ada", "ABORT", "staging", "bank", true],
  ["AROAOPS:eve", "ABORT", "staging", "bank", false],
  ["AROAEVE:AROACI", "START", "prod", "shop", false],
  [undefined, "ABORT", "prod", "shop", false],
])("sender %s may %s in %s/%s: %s", ([sender, action, cluster, namespace, allowed]) => {
  const rules = [{ id: "AROACI", actions: ["START"], clusters: ["prod"], namespaces: ["shop"] }, { id: "AROAOPS:ada" }];
  const check = () => checkSender(rules, sender, { action, cluster, namespace });
  if (allowed) expect(check).not.toThrow();
  else expect(check).toThrow(/may not .* allow it under senders/);
});

test("intake refuses what no rule allows, and records the sender of the rest", async () => {
  const shop = await modelShop({ senders: [{ id: SENDER, actions: ["START"] }] });
  await shop.start("v2", canary(holdAt(20)));
  expect((await shop.paused("v2")).history[0].sender).toBe(SENDER);
  await shop.send({ action: "PROMOTE", name: "v2" });
  expect(await shop.refusal("PROMOTE")).toMatch(/sender 0+ may not PROMOTE/);
  await shop.send({ action: "ABORT", name: "v2", sender: "AROAOPS" });
  expect(await shop.refusal("AROAOPS")).toMatch(/sender 0+ may not ABORT/);
  await shop.paused("v2");
});

/** A caller with no kubeconfig, whose SDK calls reach the real inspect handler and the engine's queue. */
async function remoteCaller() {
  const shop = await modelShop({});
  const inspect = inspectHandler(shop.engine.ports);
  const aws = await startWeb(async ({ path, body }) => {
    if (path.endsWith("/invocations")) return { body: await inspect(JSON.parse(body)) };
    const headers = { "content-type": "application/x-amz-json-1.0", "x-amz-target": "AmazonSQS.SendMessage" };
    const forwarded = JSON.stringify({ ...JSON.parse(body), QueueUrl: shop.engine.queueUrl });
    return {
      body: await (
        await fetch(new URL(shop.engine.queueUrl).origin, { method: "POST", headers, body: forwarded })
      ).text(),
    };
  });
  onTestFinished(aws.stop);
  vi.stubEnv("AWS_ENDPOINT_URL", aws.url);
  const env = { BATON_QUEUE_URL: "https://sqs.eu-west-1.amazonaws.com/123456789012/baton-prod-requests" };
  return { shop, aws, baton: (...args) => runBaton([...args, "-n", shop.namespace], env) };
}

test("with IAM but no kubeconfig, plan, start --wait, status and list work and tell the truth", async () => {
  const { shop, aws, baton } = await remoteCaller();
  const good = shop.releaseFile("v2", canary([{ setWeight: 20 }]));
  expect(await baton("plan", "-f", good)).toMatchObject({ code: 0, stdout: expect.stringContaining("set weight 20%") });
  expect(decodeURIComponent(aws.requests[0].path)).toContain("123456789012:function:baton-prod-inspect");
  expect((await baton("start", "-f", good, "--wait")).code).toBe(0);

  const bad = shop.releaseFile(
    "v3",
    canary([{ setWeight: 20 }], { change: { images: { app: "web:crash" } }, progressDeadline: 1 }),
  );
  expect((await baton("start", "-f", bad, "--wait")).code).toBe(3);
  const typo = shop.releaseFile("v4", canary([], { change: { images: { ap: "x" } } }));
  expect(await baton("start", "-f", typo, "--wait")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/release.yaml:\d+: spec.change.images.ap/),
  });

  expect((await baton("list")).stdout).toMatch(/v2 .*Succeeded[\s\S]*v3 .*Aborted/);
  expect((await baton("status", "deploy/web")).stdout).toMatch(/CrashLoopBackOff/);
  expect((await baton("status", "v9")).code).toBe(2);
}, 90_000);

test("--abort-on-timeout aborts the Release and exits 4", async () => {
  const { shop, baton } = await remoteCaller();
  const file = shop.releaseFile("v2", canary(holdAt(20)));
  expect(await baton("start", "-f", file, "--timeout", "3", "--abort-on-timeout")).toMatchObject({
    code: 4,
    stdout: "",
  });
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/no verdict within 3s/);
});
