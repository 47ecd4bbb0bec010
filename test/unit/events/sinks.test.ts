import { ReceiveMessageCommand } from "@aws-sdk/client-sqs";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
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

function deliver(sink, env = {}, event: object = EVENT) {
  return configuredSinks({ events: { sink } }, { readSecret: secretReader(env, Date.now), now: Date.now }).deliver(
    "sink",
    event,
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

test("Slack is told what, who and why, and whether someone is needed", async () => {
  const { url, requests } = await server(() => ({ body: "ok" }));
  const event = {
    ...EVENT,
    ...{ type: "paused", needsPerson: true, rollback: true, weight: { requested: 20, actual: 20 } },
    ...{ command: "ROLLBACK", actor: "ci", reason: "bad build", message: "Go on with: baton promote web-v2 -n shop" },
    target: { kind: "Deployment", name: "web" },
    images: [{ container: "app", from: "web:2", to: "web:1" }],
  };
  await deliver({ slack: { url: { env: "URL" } } }, { URL: url }, event);
  expect(JSON.parse(requests[0].body).blocks.map(({ text, elements }) => (text ?? elements[0]).text)).toEqual([
    "Release prod/shop/web-v2 (rollback): paused at 20%, and needs a person",
    "Go on with: baton promote web-v2 -n shop",
    "Deployment web: web:2 → web:1",
    "Rolled back by ci: bad build",
  ]);
});

test("Slack's plain-text reason is quoted, and an error page is not", async () => {
  const bodies = ["channel_is_archived", "<html>Gone</html>"];
  const { url } = await server(() => ({ status: 410, body: bodies.shift() }));
  const toSlack = () => deliver({ slack: { url: { env: "URL" } } }, { URL: `${url}/services/T0` });
  await expect(toSlack()).rejects.toThrow(/answered 410: channel_is_archived$/);
  await expect(toSlack()).rejects.toThrow(/answered 410$/);
});

describe.for(["slack", "webhook"])("%s", (kind) => {
  const to = (URL: string) => {
    const sink = { url: { env: "URL" }, ...(kind === "webhook" && { signingSecret: { env: "KEY" } }) };
    return deliver({ [kind]: sink }, { URL: `${URL}/services/T0`, KEY: "signing-key" });
  };

  test("passes its Retry-After on to whoever retries", async () => {
    const { url } = await server(() => ({ status: 429, headers: { "retry-after": "120" } }));
    await expect(to(url)).rejects.toMatchObject({ retryAfterSeconds: 120 });
  });

  test("has taken an event that it answers with 200, however long the body", async () => {
    const { url } = await server(() => ({ body: Buffer.alloc(3 * 1024 * 1024) }));
    await expect(to(url)).resolves.toBeUndefined();
  });
});
