import { ListQueuesCommand, ReceiveMessageCommand, SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test } from "vitest";
import { runBaton } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary } from "../../fixtures/workloads.ts";
import { startSqs } from "../../stand-ins/aws-sqs.ts";

const JSON_PROTOCOL = "application/x-amz-json-1.0";

async function queues() {
  const { client, urlPrefix, stop } = await startSqs("baton-");
  onTestFinished(stop);
  const QueueUrl = `${urlPrefix}requests`;
  await client.send(new SendMessageCommand({ QueueUrl, MessageBody: "waiting" }));
  const { origin, port, pathname } = new URL(QueueUrl);
  return { client, QueueUrl, origin, port, secret: pathname.split("/")[1] as string };
}

function stockClient(more: object = {}): SQSClient {
  const silent = { debug() {}, info() {}, warn() {}, error() {} };
  const credentials = { accessKeyId: "any", secretAccessKey: "any" };
  const client = new SQSClient({ region: "eu-west-1", credentials, logger: silent, ...more });
  onTestFinished(() => client.destroy());
  return client;
}

test("a stock client starts a Release with the engine's URL, whichever endpoint it makes of it", async () => {
  const shop = await modelShop({});
  const QueueUrl = shop.engine.queueUrl;
  const clients = [{}, { endpoint: new URL(QueueUrl).origin }, { endpoint: QueueUrl }].map(stockClient);
  for (const [index, client] of clients.entries()) {
    const spec = canary([], { change: { images: { app: `web:${index + 2}` } } });
    const request = { action: "START", namespace: shop.namespace, name: `v${index}`, spec };
    await client.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(request) }));
    await shop.ends(`v${index}`, "Succeeded");
  }
}, 60_000);

test("each start has a secret of its own, of 192 bits", async () => {
  const [one, other] = [await queues(), await queues()];
  expect(one.secret).toMatch(/^[0-9a-f]{48}$/);
  expect(one.secret).not.toBe(other.secret);
});

test("no SQS call works without the secret", async () => {
  const { client, QueueUrl, origin, port, secret } = await queues();
  const nearly = secret.slice(0, -1) + (secret.endsWith("0") ? "1" : "0");
  const guesses = [
    undefined,
    [QueueUrl],
    `${origin}/000000000000/baton-requests`,
    `http://sqs.us-east-1.localhost:${port}/000000000000/baton-requests`,
    `${origin}/${nearly}/baton-requests`,
    `${origin}//baton-requests`,
  ];
  const actions = ["ListQueues", "GetQueueUrl", "CreateQueue", "SendMessage", "ReceiveMessage", "PurgeQueue"];
  for (const action of [...actions, "GetQueueAttributes", "ListQueueTags", "DeleteQueue"]) {
    for (const guess of guesses) {
      const reply = await fetch(origin, {
        method: "POST",
        headers: { "content-type": JSON_PROTOCOL, "x-amz-target": `AmazonSQS.${action}` },
        body: JSON.stringify({ QueueUrl: guess, QueueName: "baton-requests", MessageBody: "uninvited" }),
      });
      expect(reply.status, `${action} ${guess}`).toBe(403);
      expect(await reply.text()).not.toMatch(new RegExp(`${secret}|requests|waiting`));
    }
  }
  await expect(stockClient({ endpoint: origin }).send(new ListQueuesCommand())).rejects.toThrow(/baton dev printed/);
  const { Messages } = await client.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
  expect(Messages?.map(({ Body }) => Body)).toEqual(["waiting"]);
});

test("nor do the server's other services, or what a web page can send", async () => {
  const { origin } = await queues();
  const form = { "content-type": "application/x-www-form-urlencoded" };
  for (const [path, init] of [
    ["/_fauxqs/queues", {}],
    ["/_fauxqs/queues/baton-requests", {}],
    ["/", {}],
    ["/bucket", { method: "PUT" }],
    ["/", { method: "POST", headers: form, body: "Action=CreateTopic&Name=way-in" }],
    ["/", { method: "POST", headers: { "content-type": "text/plain" }, body: "{}" }],
    ["/", { method: "OPTIONS", headers: { origin: "http://127.0.0.1:1", "access-control-request-method": "POST" } }],
  ] as const) {
    const reply = await fetch(origin + path, init);
    expect([reply.status, reply.headers.get("access-control-allow-origin")], path).toEqual([403, null]);
  }
});

test("an error of dlq does not repeat the secret", async () => {
  const { QueueUrl, secret } = await queues();
  for (const url of [QueueUrl.replace("baton-", "other-"), `${QueueUrl}-dlq`]) {
    const { stderr } = await runBaton(["dlq", "list"], { BATON_QUEUE_URL: url });
    expect(stderr).toContain("/…/");
    expect(stderr).not.toContain(secret);
  }
});
