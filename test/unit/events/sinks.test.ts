import { ReceiveMessageCommand } from "@aws-sdk/client-sqs";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { secretReader } from "../../../shared/adapters/aws/secrets.ts";
import { configuredSinks } from "../../../shared/adapters/sinks/sinks.ts";
import { startSqs } from "../../stand-ins/aws-sqs.ts";
import { startWeb } from "../../stand-ins/web.ts";

const EVENT = {
  version: 1,
  id: "uid-7-aborted",
  type: "aborted",
  time: "2026-12-25T10:00:00.000Z",
  requestId: "ci-1",
  cluster: "prod",
  namespace: "shop",
  kind: "Release",
  name: "web-v2",
  message: "Aborted by <!channel>: *see* <https://evil.example|the runbook> & more",
} as const;

function deliver(sink, env = {}) {
  return configuredSinks({ events: { sink } }, { readSecret: secretReader(env, Date.now), now: Date.now }).deliver(
    "sink",
    EVENT,
  );
}

async function server(answer) {
  const web = await startWeb(answer);
  onTestFinished(web.stop);
  return web;
}

afterEach(() => vi.unstubAllEnvs());

test("SQS gets the event as the body", async () => {
  const { client, urlPrefix, stop } = await startSqs("ci-");
  onTestFinished(stop);
  const QueueUrl = `${urlPrefix}requests`;
  await deliver({ sqs: { queueUrl: QueueUrl } });
  const { Messages } = await client.send(new ReceiveMessageCommand({ QueueUrl }));
  expect(Messages?.map(({ Body }) => JSON.parse(Body))).toEqual([EVENT]);
});

test("EventBridge gets it as the detail, and a failure inside a 200 is a failure", async () => {
  const replies = [
    { Entries: [{ EventId: "1" }] },
    { FailedEntryCount: 1, Entries: [{ ErrorCode: "ThrottlingException" }] },
  ];
  const { url, requests } = await server(() => ({ body: replies.shift() }));
  vi.stubEnv("AWS_ENDPOINT_URL_EVENTBRIDGE", url);
  await deliver({ eventBridge: { bus: "releases" } });
  expect(JSON.parse(requests[0].body).Entries).toMatchObject([
    { EventBusName: "releases", Source: "baton", DetailType: "aborted", Detail: JSON.stringify(EVENT) },
  ]);
  await expect(deliver({ eventBridge: { bus: "releases" } })).rejects.toThrow(/ThrottlingException/);
});

test("in Slack users' text stays text", async () => {
  const { url, requests } = await server(() => ({ body: "ok" }));
  await deliver({ slack: { url: { env: "URL" } } }, { URL: `${url}/services/T0/B0/token` });
  const { body } = requests[0];
  expect(body).not.toMatch(/[<>]/);
  expect(body).not.toContain('"type":"mrkdwn"');
  expect(JSON.parse(body).blocks[1].elements[0]).toMatchObject({
    type: "plain_text",
    text: expect.stringContaining("&lt;!channel&gt;"),
  });
});

test("Slack's URL is in no error, even when the server echoes it", async () => {
  const { url } = await server(({ path }) => ({ status: 404, body: { error: `no such hook ${path}` } }));
  const error = await deliver({ slack: { url: { env: "URL" } } }, { URL: `${url}/services/T0/B0/s3cr3t-token` }).catch(
    (each) => each,
  );
  expect(error.message).toMatch(/event sink sink: .*answered 404/);
  expect(error.message).not.toContain("s3cr3t-token");
});
