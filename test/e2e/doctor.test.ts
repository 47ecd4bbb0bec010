import { DeleteQueueCommand } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeHeartbeat } from "../../shared/hosts/worker/heartbeat.ts";
import { runBaton, scratchFile } from "../fixtures/cli.ts";
import { writeKubeconfig } from "../sandbox/connect.ts";
import { freePort } from "../sandbox/ports.ts";
import { startSqs } from "../stand-ins/aws-sqs.ts";
import { type CloudWatchWorld, startCloudWatch } from "../stand-ins/cloudwatch.ts";
import { startWeb } from "../stand-ins/web.ts";
import { startTestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { startStackQueues } from "./harness/stack-queues.ts";
import { sandbox } from "./harness/test.ts";

/** Each check's result and words, by its name. */
async function doctor(env: NodeJS.ProcessEnv, ...args: string[]): Promise<Record<string, string>> {
  const { code, stdout } = await runBaton(["doctor", "-o", "json", ...args], env);
  const findings = JSON.parse(stdout);
  expect(code).toBe(findings.some(({ result }) => result === "failed") ? 1 : 0);
  return Object.fromEntries(
    findings.map(({ check, result, detail, fix }) => [check, `${result}: ${detail} ${fix ?? ""}`]),
  );
}

async function cloudWatch(world: CloudWatchWorld) {
  const server = await startCloudWatch(world);
  onTestFinished(server.stop);
  vi.stubEnv("AWS_ENDPOINT_URL_CLOUDWATCH", server.url);
  return server;
}

test.skipIf(!sandbox)("a sound installation passes every check, until it has a dead letter", async () => {
  const engine = await startTestEngine(sandbox.engineKubeconfig);
  onTestFinished(engine.stop);
  const env = { KUBECONFIG: sandbox.adminKubeconfig, BATON_QUEUE_URL: engine.queueUrl };
  const look = (check: string, start: string) =>
    eventually(
      () => doctor(env),
      (found) => found[check]?.startsWith(start),
    );
  await look("sweep", "ok");
  // An earlier file's namespace may still be terminating, with a policy in it.
  const { code } = await eventually(
    () => runBaton(["doctor"], env),
    ({ stdout }) => stdout.endsWith("\n7 ok, 0 skipped, 0 failed\n"),
  );
  expect(code).toBe(0);
  expect((await doctor(env, "--group", "nobody"))["cluster sandbox: rights"]).toMatch(
    /^failed.*install --group nobody/,
  );
  await engine.send("not JSON");
  expect((await look("dead letters", "failed"))["dead letters"]).toMatch(/1 from requests.*baton dlq list/);
});

test.skipIf(!sandbox)("what the caller may not see is skipped, not passed", async () => {
  expect(await doctor({ KUBECONFIG: sandbox.engineKubeconfig })).toMatchObject({
    queues: expect.stringMatching(/^skipped.*BATON_QUEUE_URL/),
    "cluster sandbox: CRDs": expect.stringMatching(/^skipped: you may not look/),
    "cluster sandbox: guard": expect.stringMatching(/^skipped/),
    "cluster sandbox: rights": expect.stringMatching(/^ok: your own user/),
  });
});

test("a cluster that is down fails once, and its other checks are skipped", async () => {
  const server = `http://127.0.0.1:${await freePort()}`;
  expect(
    await doctor({ KUBECONFIG: writeKubeconfig(scratchFile("kubeconfig", ""), { server, token: "t" }) }),
  ).toMatchObject({
    "cluster sandbox": expect.stringMatching(/^failed: could not connect/),
    "cluster sandbox: rights": expect.stringMatching(/^skipped/),
  });
});

test("a local sweep that has stopped and a missing queue fail", async () => {
  const { client, urlPrefix, stop } = await startSqs("baton-");
  onTestFinished(stop);
  const env = { BATON_QUEUE_URL: `${urlPrefix}requests` };
  expect((await doctor(env)).sweep).toMatch(/^failed: no sweep has finished/);
  await writeHeartbeat(client, env.BATON_QUEUE_URL, { at: Date.now() - 600_000, interval: 60_000 });
  await client.send(new DeleteQueueCommand({ QueueUrl: `${urlPrefix}shift-traffic` }));
  expect(await doctor(env)).toMatchObject({
    sweep: expect.stringMatching(/^failed: the last one ended 10m/),
    queues: expect.stringMatching(/^failed: shift-traffic: .*baton dev/),
  });
});

test("a stack's sweep is judged by its metric", async () => {
  let allowed = true;
  const { env, stop } = await startStackQueues(() => allowed);
  onTestFinished(stop);
  const { requests } = await cloudWatch({ points: new Map([[Date.now() / 1000 - 120, 1]]) });
  expect(await doctor(env)).toMatchObject({
    queues: expect.stringMatching(/^ok/),
    sweep: expect.stringMatching(/^ok: 1 finished/),
  });
  expect(JSON.parse(requests[0]?.body ?? "").MetricDataQueries[0].MetricStat.Metric).toEqual({
    Namespace: "Baton",
    MetricName: "Sweeps",
    Dimensions: [{ Name: "Stage", Value: "prod" }],
  });
  await cloudWatch({ points: new Map([[Date.now() / 1000 - 900, 1]]) });
  expect((await doctor(env)).sweep).toMatch(/^failed.*\/aws\/lambda\/baton-prod-sweep/);
  allowed = false;
  await cloudWatch({ error: { status: 403, code: "AccessDeniedException", message: "no" } });
  for (const finding of Object.values(await doctor(env))) expect(finding).toMatch(/^skipped/);
});

test("providers are asked, hooks are not, and no secret is shown", async () => {
  const one = { status: "success", data: { resultType: "vector", result: [{ value: [0, "1"] }] } };
  const web = await startWeb(({ path, headers: { authorization } }) => {
    if (authorization === "Bearer s3cret") return { status: 401, body: { error: `bad ${authorization}` } };
    return path === "/api/v1/query" ? { body: one } : { status: 404 };
  });
  onTestFinished(web.stop);
  await cloudWatch({});
  const { url } = web;
  const providers = {
    prom: { prometheus: { url } },
    misplaced: { prometheus: { url: `${url}/graph` } },
    unset: { prometheus: { url, auth: { bearer: { env: "UNSET" } } } },
    site: { web: { url } },
    locked: { web: { url, auth: { bearer: { env: "TOKEN" } } } },
    metrics: { cloudwatch: {} },
    alarms: { cloudwatchAlarms: {} },
  };
  const hooks = { smoke: { url: `${url}/hook`, signingSecret: { env: "TOKEN" } } };
  const found = await doctor({ TOKEN: "s3cret", BATON_CONFIG: scratchFile("config.yaml", { providers, hooks }) });
  const passed = Object.keys(providers).filter((name) => found[`provider ${name}`]?.startsWith("ok"));
  expect(passed).toEqual(["prom", "site", "metrics", "alarms"]);
  expect(found["provider unset"]).toMatch(/^failed.*UNSET is not set/);
  expect(found["provider locked"]).toMatch(/^failed.*401/);
  expect(found["hook smoke"]).toMatch(/^skipped: its secrets can be read/);
  expect(web.requests.map(({ path }) => path)).not.toContain("/hook");
  expect(JSON.stringify(found)).not.toContain("s3cret");
});
