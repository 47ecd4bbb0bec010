import { expect, onTestFinished, test } from "vitest";
import { sqsQueues } from "../../shared/adapters/queue/sqs.ts";
import { runBaton } from "../fixtures/cli.ts";
import { canary } from "../fixtures/workloads.ts";
import { startTestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { Shop } from "./harness/shop.ts";
import { startStackQueues } from "./harness/stack-queues.ts";
import { sandbox } from "./harness/test.ts";

async function letters(env: NodeJS.ProcessEnv, ...filters: string[]) {
  return JSON.parse((await runBaton(["dlq", "list", "-o", "json", ...filters], env)).stdout).letters;
}

test.skipIf(!sandbox)(
  "an expired START dies again when it is replayed, and is carried out when it is renewed",
  async () => {
    const engine = await startTestEngine(sandbox.engineKubeconfig);
    onTestFinished(engine.stop);
    const shop = await new Shop(sandbox, engine).open();
    const dead = () =>
      eventually(
        () => letters(shop.env(), "--queue", "requests"),
        (found) => found.length === 1,
      );
    await shop.deploy({ replicas: 1 });
    const issuedAt = new Date(Date.now() - 2 * 3_600_000).toISOString();
    await shop.send({ action: "START", id: "ci-1", issuedAt, name: "v2", spec: canary([]) });
    await dead();
    expect((await shop.baton("dlq", "list")).stdout).toMatch(
      /requests +- +shop-\w+\/v2 +START +ci-1 +\d+s +issuedAt: .*--renew/,
    );

    expect((await shop.baton("dlq", "replay", "--renew", "--dry-run")).stdout).toContain("would replay");
    expect(await shop.baton("dlq", "replay")).toMatchObject({ code: 0, stdout: expect.stringContaining("replayed") });
    expect(JSON.parse((await dead())[0].body)).toMatchObject({ id: "ci-1", issuedAt });
    expect(await shop.get("Release", "v2")).toBeUndefined();

    await shop.baton("dlq", "replay", "--renew", "--id", "ci-1");
    await shop.ends("v2", "Succeeded");
    expect(await shop.baton("dlq", "replay")).toEqual({ code: 0, stdout: "", stderr: "No dead letters found.\n" });
    await shop.close();
  },
);

async function stackWithLetters(allows: Parameters<typeof startStackQueues>[0]) {
  const stack = await startStackQueues(allows);
  onTestFinished(stack.stop);
  const { send } = sqsQueues(stack.client, stack.urlPrefix);
  const old = { reason: "old\u001b[2J", messageId: "m-1", sentAt: String(Date.now() - 3 * 3_600_000) };
  await send("requests-dlq", JSON.stringify({ action: "ABORT", cluster: "eu", namespace: "shop", name: "a" }), {
    attributes: old,
  });
  await send("scale-canary-dlq", JSON.stringify({ cluster: "us", namespace: "blog", name: "b" }));
  return stack;
}

test("each filter chooses", async () => {
  const { env } = await stackWithLetters(() => true);
  for (const [filter, chosen] of [
    ["--queue scale-canary", "b"],
    ["--cluster eu", "a"],
    ["-n blog", "b"],
    ["--release a", "a"],
    ["--id m-1", "a"],
    ["--older-than 2h", "a"],
    ["--newer-than 2h", "b"],
    ["--newer-than 2h --cluster eu", ""],
  ] as const) {
    const found = await letters(env, ...filter.split(" "));
    expect(found.map(({ release }) => release).join(), filter).toBe(chosen);
  }
});

test("on a stack, it says how to go on with what an operator may not send", async () => {
  const { env } = await stackWithLetters((action, queue) => action !== "SendMessage" || queue === "requests");
  const { code, stdout, stderr } = await runBaton(["dlq", "replay"], env);
  expect(code).toBe(1);
  expect(stdout).toMatch(/requests .* replayed\nscale-canary .* failed: not authorized/);
  expect(stderr).toContain("the sweep sends lost batons again");
  expect(stderr).toMatch(/--function-name baton-prod-replay .*'{"action":"replay","queue":"scale-canary"}'/);
  expect(await letters(env)).toMatchObject([{ release: "b" }]);
});

test("a reason cannot drive the terminal, and a caller with no rights is sent to the function", async () => {
  let allowed = true;
  const { env } = await stackWithLetters(() => allowed);
  expect((await runBaton(["dlq", "list"], env)).stdout).toContain("old\ufffd[2J");
  allowed = false;
  expect(await runBaton(["dlq", "list"], env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("baton-prod-replay"),
  });
});

test.for([
  ["list", "set BATON_QUEUE_URL"],
  ["list --queue-url http://127.0.0.1:1/0/other", "is not Baton's requests queue"],
  ["replay --older-than soon", "is not a duration"],
  ["replay --queue nope", "Allowed choices are requests"],
] as const)("dlq %s is refused", async ([args, fix]) => {
  expect(await runBaton(["dlq", ...args.split(" ")], {})).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(fix),
  });
});
