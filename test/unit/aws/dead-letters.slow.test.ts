import { DeleteQueueCommand, ReceiveMessageCommand, type SendMessageCommand } from "@aws-sdk/client-sqs";
import { describe, test } from "vitest";
import { listDeadLetters, replayDeadLetters } from "../../../shared/adapters/queue/dead-letters.ts";
import { readLetter } from "../../../shared/adapters/queue/dead-letters-message.ts";
import { sqsQueues } from "../../../shared/adapters/queue/sqs.ts";
import { HOUR } from "../../../shared/contract/duration.ts";
import type { QueueName } from "../../../shared/contract/functions.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { replayHandler } from "../../../shared/hosts/lambda/replay.ts";
import { startSqs } from "../../stand-ins/aws-sqs.ts";

const NOW = Date.parse("2026-12-25T10:00:00Z");
const ABORT = { action: "ABORT", namespace: "shop", name: "web-v2" };
const PROMOTE = { ...ABORT, action: "promote" };
const BATON = { cluster: "lab", namespace: "till", name: "cart-v3", uid: "u", seq: 4 };

async function installation() {
  const { client: sqs, urlPrefix, stop } = await startSqs("baton-");
  return {
    stop,
    source: { sqs, queueUrlPrefix: urlPrefix, now: () => NOW, defaultCluster: "prod" },
    bury(queue: QueueName, body: unknown, messageId: string, hoursAgo = 2) {
      const attributes = { reason: "it broke", messageId, sentAt: String(NOW - hoursAgo * HOUR), sender: "AIDA1" };
      return sqsQueues(sqs, urlPrefix).send(`${queue}-dlq`, typeof body === "string" ? body : JSON.stringify(body), {
        attributes,
      });
    },
    async arrived(queue: QueueName) {
      const input = { QueueUrl: urlPrefix + queue, MaxNumberOfMessages: 10, MessageAttributeNames: ["All"] };
      return (await sqs.send(new ReceiveMessageCommand(input))).Messages ?? [];
    },
  };
}

const it = test.extend<{ world: Awaited<ReturnType<typeof installation>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  async world({}, use) {
    const world = await installation();
    await use(world);
    await world.stop();
  },
});

describe.concurrent("dead letters", () => {
  it("are all listed, oldest first, and stay where they are", async ({ world, expect }) => {
    for (let n = 0; n < 25; n++) await world.bury("requests", ABORT, `m${n}`);
    await world.bury("scale-canary", BATON, "old", 3);
    const { letters } = await listDeadLetters(world.source);
    expect(letters).toHaveLength(26);
    expect(letters.slice(0, 2)).toMatchObject([
      { queue: "scale-canary", cluster: "lab", release: "cart-v3", sentAt: iso(NOW - 3 * HOUR), reason: "it broke" },
      { queue: "requests", cluster: "prod", namespace: "shop", release: "web-v2", action: "ABORT", sender: "AIDA1" },
    ]);
    expect((await listDeadLetters(world.source)).letters).toHaveLength(26);
  });

  it.for([
    [{ queue: "requests" }, "request"],
    [{ cluster: "prod" }, "request"],
    [{ namespace: "till" }, "baton"],
    [{ release: "cart-v3" }, "baton"],
    [{ id: "request" }, "request"],
    [{ olderThan: "4h" }, "baton"],
    [{ newerThan: "4h" }, "request"],
  ] as const)("are chosen by %j", async ([filter, id], { world, expect }) => {
    await world.bury("requests", ABORT, "request");
    await world.bury("scale-canary", BATON, "baton", 5);
    expect((await replayDeadLetters(world.source, filter)).letters).toMatchObject([{ id, outcome: "replayed" }]);
    expect((await listDeadLetters(world.source)).letters).toMatchObject([{ id: id === "baton" ? "request" : "baton" }]);
  });

  it("keep a request's id and time, pass on no sender, and are replayed once", async ({ world, expect }) => {
    const own = { ...ABORT, id: 7, issuedAt: "2026-12-24T00:00:00Z" };
    const envelope = {
      Type: "Notification",
      MessageId: "sns",
      Timestamp: iso(NOW - 9 * HOUR),
      Message: JSON.stringify(ABORT),
    };
    await world.bury("requests", ABORT, "first", 4);
    await world.bury("requests", own, "second", 3);
    await world.bury("requests", envelope, "third", 2);
    await replayDeadLetters(world.source);
    expect((await replayDeadLetters(world.source)).letters).toEqual([]);

    const messages = await world.arrived("requests");
    expect(messages.map(({ Body = "" }) => JSON.parse(Body))).toEqual([
      { ...ABORT, id: "first", issuedAt: iso(NOW - 4 * HOUR) },
      own,
      { ...ABORT, id: "sns", issuedAt: envelope.Timestamp },
    ]);
    expect(messages.flatMap(({ MessageAttributes = {} }) => Object.keys(MessageAttributes))).toEqual([]);
  });

  it("renew only requests that expire, and leave other bodies as they are", async ({ world, expect }) => {
    await world.bury("requests", PROMOTE, "promote", 4);
    await world.bury("requests", ABORT, "abort", 3);
    await world.bury("requests", "{not json", "junk", 2);
    await world.bury("scale-canary", BATON, "baton");
    await replayDeadLetters(world.source, { renew: true });
    expect((await world.arrived("requests")).map(({ Body }) => Body)).toEqual([
      JSON.stringify({ ...PROMOTE, id: "promote", issuedAt: iso(NOW) }),
      JSON.stringify({ ...ABORT, id: "abort", issuedAt: iso(NOW - 3 * HOUR) }),
      "{not json",
    ]);
    expect(await world.arrived("scale-canary")).toMatchObject([{ Body: JSON.stringify(BATON) }]);
  });

  it("are untouched by a dry run", async ({ world, expect }) => {
    await world.bury("requests", ABORT, "m");
    expect((await replayDeadLetters(world.source, { dryRun: true })).letters).toMatchObject([
      { outcome: "would replay" },
    ]);
    expect(await world.arrived("requests")).toEqual([]);
    expect((await listDeadLetters(world.source)).letters).toHaveLength(1);
  });

  it("are kept when they cannot be sent, without holding up the others", async ({ world, expect }) => {
    await world.bury("scale-canary", BATON, "stuck", 3);
    await world.bury("requests", ABORT, "fine");
    await world.source.sqs.send(new DeleteQueueCommand({ QueueUrl: `${world.source.queueUrlPrefix}scale-canary` }));
    expect((await replayDeadLetters(world.source)).letters).toMatchObject([
      { outcome: "failed" },
      { outcome: "replayed" },
    ]);
    expect((await listDeadLetters(world.source)).letters).toMatchObject([{ id: "stuck" }]);
  });

  it("are replayed to an end even if each dies again at once", async ({ world, expect }) => {
    await world.bury("requests", ABORT, "m");
    const { sqs, queueUrlPrefix } = world.source;
    sqs.middlewareStack.add((next) => (args) => {
      const input = args.input as SendMessageCommand["input"];
      return next(
        input.MessageBody ? { ...args, input: { ...input, QueueUrl: `${queueUrlPrefix}requests-dlq` } } : args,
      );
    });
    expect((await replayDeadLetters(world.source)).letters).toHaveLength(1);
    expect((await listDeadLetters(world.source)).letters).toMatchObject([{ id: "m" }]);
  });

  test("that SQS moved are not described by their sender's attributes", ({ expect }) => {
    const letter = readLetter("requests", {
      MessageId: "m",
      Body: JSON.stringify(ABORT),
      Attributes: { DeadLetterQueueSourceArn: "arn", SenderId: "AIDA1", SentTimestamp: String(NOW) },
      MessageAttributes: { sender: { DataType: "String", StringValue: "admin" } },
    });
    expect(letter).toMatchObject({
      id: "m",
      sender: "AIDA1",
      sentAt: iso(NOW),
      reason: expect.stringContaining("SQS gave up"),
    });
  });

  it("are only listed by the function until it is told to replay", async ({ world, expect }) => {
    const handler = replayHandler({ ...world.source, config: {}, log: () => {} });
    await world.bury("requests", ABORT, "m");
    expect(await handler(null)).toMatchObject({ matched: 1, replayed: 0 });
    await expect(handler({ action: "replay", dryrun: true })).rejects.toThrow('did you mean "dryRun"?');
    expect(await handler({ action: "replay" })).toMatchObject({ matched: 1, replayed: 1, failed: 0 });
  });
});
