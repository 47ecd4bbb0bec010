import type { Context, SQSRecord } from "aws-lambda";
import { expect, test, vi } from "vitest";
import { MAX_RECEIVES } from "../../../shared/contract/functions.ts";
import { BadInput } from "../../../shared/contract/problems.ts";
import type { QueuedPorts } from "../../../shared/engine/ports.ts";
import { sqsHandler } from "../../../shared/hosts/lambda/sqs-handler.ts";

const FAULTS = { bad: new BadInput("no such action"), flaky: new Error("connect ECONNRESET") };

function setUp() {
  const queues = { send: vi.fn(async () => {}), retryIn: vi.fn(async (..._: unknown[]) => {}) };
  const handled: string[] = [];
  const handler = sqsHandler({ queues, log: () => {} } as unknown as QueuedPorts, "requests", async (_, { body }) => {
    if (FAULTS[body]) throw FAULTS[body];
    handled.push(body);
  });
  /** Gives the records that stay on the queue. */
  async function deliver(bodies: string[], receives = 1): Promise<string[]> {
    const attributes = { ApproximateReceiveCount: String(receives) };
    const Records = bodies.map((body) => ({ body, messageId: body, receiptHandle: body, attributes }) as SQSRecord);
    const { batchItemFailures } = await handler({ Records }, {} as Context);
    return batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
  }
  return { queues, handled, deliver };
}

const deadLetter = (body: string, reason: string) => [
  "requests-dlq",
  body,
  { attributes: expect.objectContaining({ reason, messageId: body }) },
];

test("a record that fails does not fail its batch, and a bad one is dead at once", async () => {
  const { queues, handled, deliver } = setUp();
  expect(await deliver(["a", "bad", "flaky", "b"])).toEqual(["flaky"]);
  expect(handled).toEqual(["a", "b"]);
  expect(queues.send.mock.calls).toEqual([deadLetter("bad", "no such action")]);
});

test("a passing fault is retried with back-off for over ten minutes, and is then dead with its reason", async () => {
  const { queues, deliver } = setUp();
  for (let receives = 1; receives < MAX_RECEIVES; receives++)
    expect(await deliver(["flaky"], receives)).toHaveLength(1);
  expect(queues.retryIn.mock.calls.map((call) => call[2])).toEqual([1, 2, 4, 8, 16, 32, ...Array(9).fill(60)]);
  expect(await deliver(["flaky"], MAX_RECEIVES)).toEqual([]);
  expect(queues.send.mock.calls).toEqual([deadLetter("flaky", "connect ECONNRESET")]);
});

test("a record stays on its queue while the dead-letter queue cannot take it", async () => {
  const { queues, deliver } = setUp();
  queues.send.mockRejectedValue(new Error("throttled"));
  expect(await deliver(["bad", "a"])).toEqual(["bad"]);
});
