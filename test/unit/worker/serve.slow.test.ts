import { CreateQueueCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../e2e/harness/eventually.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt, releaseDocument } from "../../fixtures/workloads.ts";
import { freePort } from "../../sandbox/ports.ts";
import { startSqs } from "../../stand-ins/aws-sqs.ts";
import { SIGNING_SECRET, startHook } from "../../stand-ins/hook.ts";

async function serve(shop, config: object = {}, ...flags: string[]) {
  const address = `127.0.0.1:${await freePort()}`;
  const stopping = new AbortController();
  const args = ["serve", "--listen", address, "--config", scratchFile("config.yaml", config), ...flags];
  const ended = runBaton(args, { ...shop.env(), SIGNING_SECRET }, { signal: stopping.signal });
  const stop = () => {
    stopping.abort();
    return ended;
  };
  onTestFinished(async () => void (await stop()));
  const get = (path: string) => fetch(`http://${address}${path}`);
  await eventually(() =>
    get("/readyz").then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return { get, stop };
}

const create = (shop, name: string, spec: object) =>
  shop.kube.create({ ...releaseDocument(name, spec), metadata: { name, namespace: shop.namespace } });

test("it carries what is applied, edited and deleted, and tells of it in metrics and JSON", async () => {
  const shop = await modelShop();
  const { get, stop } = await serve(shop);
  await create(shop, "v2", canary(holdAt(25)));
  await shop.paused("v2");
  await eventually(
    async () => (await get("/metrics")).text(),
    (text) => text.includes('baton_resources{cluster="sandbox",kind="Release",phase="Paused"} 1'),
  );
  expect([(await get("/healthz")).status, (await get("/other")).status]).toEqual([200, 404]);
  await shop.delete("Release", "v2");
  await eventually(async () => !(await shop.get("Release", "v2")));
  expect(await shop.canary()).toBeUndefined();
  const { code, stderr } = await stop();
  expect(code).toBe(0);
  expect(
    stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toContainEqual(expect.objectContaining({ release: "v2", phase: "Paused" }));
});

test("events that a sink has not taken outlast the process", async () => {
  let status = 503;
  const told: string[] = [];
  const hook = await startHook(({ type }) => ({ status, body: status === 200 && told.push(type) }));
  onTestFinished(hook.stop);
  const config = { events: { ci: { webhook: { url: hook.url, signingSecret: { env: "SIGNING_SECRET" } } } } };
  const shop = await modelShop();
  const first = await serve(shop, config);
  await create(shop, "v2", canary([]));
  await shop.ends("v2", "Succeeded");
  await first.stop();
  status = 200;
  await serve(shop, config);
  await shop.until("v2", ({ outbox }) => !outbox);
  expect(told).toEqual(["started", "promoted"]);
});

test("it takes requests from a queue, and sends one that it refuses to that queue's dead-letter queue", async () => {
  const { client, urlPrefix, stop } = await startSqs("other-");
  onTestFinished(stop);
  await client.send(new CreateQueueCommand({ QueueName: "other-own-requests-dlq" }));
  const deadLetterTargetArn = "arn:aws:sqs:us-east-1:000000000000:other-own-requests-dlq";
  const Attributes = { RedrivePolicy: JSON.stringify({ deadLetterTargetArn, maxReceiveCount: 20 }) };
  await client.send(new CreateQueueCommand({ QueueName: "other-own-requests", Attributes }));
  const QueueUrl = `${urlPrefix}own-requests`;
  const shop = await modelShop();
  await serve(shop, {}, "--queue-url", QueueUrl);
  const start = { action: "START", namespace: shop.namespace, name: "v2", spec: canary([]) };
  for (const request of [start, { ...start, cluster: "mars" }])
    await client.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(request) }));
  await shop.ends("v2", "Succeeded");
  const baton = async (...args: string[]) => (await runBaton(args, { BATON_QUEUE_URL: QueueUrl })).stdout;
  await eventually(
    () => baton("dlq", "list"),
    (shown) => shown.includes('"mars" is not served here'),
  );
  expect(await baton("doctor")).toMatch(/ok +queues.*\nfailed +dead letters +1 from requests.*skipped +sweep/s);
});

test.each([
  [["--listen", "8080"], /Write HOST:PORT/],
  [["-n", "shop"], /`namespaces` in the config/],
  [["--queue-url", "http://127.0.0.1:1/1/requests.fifo"], /use a standard queue/],
])("it refuses %j", async (flags, problem) => {
  const shop = await modelShop();
  expect(await runBaton(["serve", ...flags], shop.env())).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(problem),
  });
});
