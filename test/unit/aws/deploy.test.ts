// What `baton deploy` and `baton doctor` find out about an account. `npm run test:moto` does the deploy itself.
import { expect, onTestFinished, test, vi } from "vitest";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { startWeb } from "../../stand-ins/web.ts";

const IDENTITY =
  "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>123456789012</Account></GetCallerIdentityResult></GetCallerIdentityResponse>";
const clusters = { prod: { eks: { name: "prod" } } };

async function aws(answer: Parameters<typeof startWeb>[0]) {
  const web = await startWeb((request) =>
    request.body.includes("GetCallerIdentity") ? { body: IDENTITY } : answer(request),
  );
  vi.stubEnv("AWS_ENDPOINT_URL", web.url);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    return web.stop();
  });
  return web;
}

const baton = (config: object, ...args: string[]) =>
  runBaton([...args, "--config", scratchFile("config.yaml", config)], {});

test("a new account's concurrency of 10 is refused, with nothing created", async () => {
  const { requests } = await aws(() => ({ body: { AccountLimit: { UnreservedConcurrentExecutions: 10 } } }));
  expect(await baton({ clusters }, "deploy")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/only 10 Lambda functions.*needs 62.*request-service-quota-increase/s),
  });
  expect(requests).toHaveLength(2);
});

test("a concurrency that cannot be read is not taken for granted", async () => {
  await aws(() => ({ status: 403, body: { message: "not authorized" } }));
  expect(await baton({ clusters }, "deploy")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/lambda:GetAccountSettings.*--concurrency/),
  });
});

test("every {env} secret is refused with its fix, before AWS is asked anything", async () => {
  const { requests } = await aws(() => ({}));
  const url = "https://example.invalid";
  const { code, stderr } = await baton(
    {
      clusters,
      providers: { prom: { prometheus: { url, headers: { "x-key": { env: "KEY" } } } } },
      hooks: { smoke: { url, signingSecret: { env: "SIGNING" } } },
      events: { chat: { slack: { url: { env: "SLACK" } } } },
    },
    "deploy",
  );
  expect(code).toBe(2);
  expect(stderr).toMatch(
    /providers\.prom.*\{secretsManager: \{id: baton\/KEY\}\}.*hooks\.smoke.*SIGNING.*events\.chat.*SLACK/s,
  );
  expect(requests).toEqual([]);
});

test.each([
  [{}, [], /names no cluster/],
  [{ clusters: { here: { inCluster: true } } }, [], /clusters\.here\.inCluster: a function runs in no cluster/],
  [{ clusters }, ["--log-retention", "10"], /--log-retention: "10" will not do/],
  [{ clusters }, ["--cluster", "prod"], /every cluster of its config/],
])("deploy refuses %j %j", async (config, flags, problem) => {
  await aws(() => ({}));
  expect(await baton(config, "deploy", ...flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(problem) });
});

test("doctor finds a misspelt event bus", async () => {
  await aws(({ body }) =>
    JSON.parse(body).Name === "releases"
      ? { body: {} }
      : { status: 400, body: { __type: "ResourceNotFoundException" } },
  );
  const events = { right: { eventBridge: { bus: "releases" } }, wrong: { eventBridge: { bus: "relaeses" } } };
  const { code, stdout } = await baton({ events }, "doctor");
  expect(code).toBe(1);
  expect(stdout).toMatch(/ok +sink right.*\nfailed +sink wrong +there is no bus relaeses in us-east-1/);
});
