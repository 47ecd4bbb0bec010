import { GetQueueAttributesCommand } from "@aws-sdk/client-sqs";
import { deadLetterQueue, QUEUES, type QueueName } from "../../../shared/contract/functions.ts";
import type { Installation } from "../../installation.ts";
import { type CheckResult, describeError, failed, failedUnlessDenied, ok } from "./finding.ts";

export function checkQueues(installation: Installation, names: readonly QueueName[]): Promise<CheckResult> {
  return readQueues(installation, names, (queues) => {
    const loose = names.filter((queue, index) => !queues[index]?.RedrivePolicy?.includes(deadLetterQueue(queue)));
    if (loose.length > 0)
      return failed(`no dead-letter queue is set on ${loose.join(", ")}`, recreateHint(installation));
    return ok(
      names.length > 1
        ? `all ${names.length} are there, each with a dead-letter queue`
        : "it is there, with a dead-letter queue",
    );
  });
}

export function checkDeadLetters(installation: Installation, names: readonly QueueName[]): Promise<CheckResult> {
  return readQueues(installation, names.map(deadLetterQueue), (queues) => {
    const counts = queues.flatMap((queue, index) => {
      const count = Number(queue.ApproximateNumberOfMessages) + Number(queue.ApproximateNumberOfMessagesNotVisible);
      return count === 0 ? [] : `${count} from ${names[index]}`;
    });
    return counts.length > 0 ? failed(counts.join(", "), "see why with: baton dlq list") : ok("none");
  });
}

/** Whether there is no queue but that of the requests, as for `baton serve`. */
export async function isSoleQueue({ sqs, queueUrlPrefix }: Installation): Promise<boolean> {
  const isMissing = (name: QueueName): Promise<boolean> =>
    sqs.send(new GetQueueAttributesCommand({ QueueUrl: queueUrlPrefix + name, AttributeNames: ["QueueArn"] })).then(
      () => false,
      (error) => error.name === "QueueDoesNotExist",
    );
  return (await Promise.all(QUEUES.filter((name) => name !== "requests").map(isMissing))).every(Boolean);
}

async function readQueues(
  installation: Installation,
  names: readonly string[],
  judge: (attributes: readonly Partial<Record<string, string>>[]) => CheckResult,
): Promise<CheckResult> {
  const { sqs, queueUrlPrefix } = installation;
  const replies = await Promise.allSettled(
    names.map((name) =>
      sqs.send(new GetQueueAttributesCommand({ QueueUrl: queueUrlPrefix + name, AttributeNames: ["All"] })),
    ),
  );
  const attributes = [];
  for (const [index, reply] of replies.entries()) {
    if (reply.status === "rejected")
      return failedUnlessDenied(`${names[index]}: ${describeError(reply.reason)}`, recreateHint(installation));
    attributes.push(reply.value.Attributes ?? {});
  }
  return judge(attributes);
}

function recreateHint({ stack }: Installation): string {
  const command = stack ? `baton deploy --stage ${stack.stage}` : "baton dev";
  return `check BATON_QUEUE_URL and the network; the queues are made by: ${command}`;
}
