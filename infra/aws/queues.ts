import { DAY, SECOND } from "../../shared/contract/duration.ts";
import {
  type DeadLetterQueueName,
  deadLetterQueue,
  FUNCTIONS,
  MAX_RECEIVES,
  type QueueName,
} from "../../shared/contract/functions.ts";
import { logicalId, physicalName, queueArn, roleArn } from "./names.ts";
import { policy, type Statement } from "./policy.ts";
import type { Resources, Stack } from "./stack.ts";

type Denial = Pick<Statement, "Action" | "Condition">;

const PLAIN_TEXT: Denial = { Action: ["sqs:*"], Condition: { Bool: { "aws:SecureTransport": "false" } } };

export function queues(stack: Stack): Resources {
  const pairs = FUNCTIONS.map(({ trigger, timeoutSeconds }) =>
    trigger.on === "queue" ? queuePair(stack, trigger.queue, timeoutSeconds) : {},
  );
  return Object.assign({}, ...pairs);
}

function queuePair(stack: Stack, name: QueueName, timeoutSeconds: number): Resources {
  const dead = deadLetterQueue(name);
  const live = {
    MessageRetentionPeriod: (4 * DAY) / SECOND,
    VisibilityTimeout: 6 * timeoutSeconds,
    RedrivePolicy: {
      deadLetterTargetArn: { "Fn::GetAtt": [logicalId(dead, "Queue"), "Arn"] },
      // A backstop for a function that dies before it can dead-letter the message itself, with a reason.
      maxReceiveCount: MAX_RECEIVES + 2,
    },
  };
  return {
    ...queue(stack, name, live, name === "requests" ? [] : [denyOtherSenders(stack)]),
    ...queue(stack, dead, { MessageRetentionPeriod: (14 * DAY) / SECOND }, [denyOtherSenders(stack, name)]),
  };
}

/** Whoever could write to a dead-letter queue could have a request replayed as someone else's. */
function denyOtherSenders(stack: Stack, redrivenFrom?: QueueName): Denial {
  const ArnNotEquals = {
    "aws:PrincipalArn": FUNCTIONS.map(({ name }) => roleArn(stack, name)),
    ...(redrivenFrom && { "aws:SourceArn": queueArn(stack, redrivenFrom) }),
  };
  return { Action: ["sqs:SendMessage"], Condition: { ArnNotEquals } };
}

function queue(stack: Stack, name: QueueName | DeadLetterQueueName, settings: object, denials: Denial[]): Resources {
  const id = logicalId(name, "Queue");
  const statements = [PLAIN_TEXT, ...denials].map(
    (denial): Statement => ({ Effect: "Deny", Principal: "*", Resource: [queueArn(stack, name)], ...denial }),
  );
  return {
    [id]: {
      Type: "AWS::SQS::Queue",
      Properties: { QueueName: physicalName(stack, name), SqsManagedSseEnabled: true, ...settings },
    },
    [logicalId(name, "QueuePolicy")]: {
      Type: "AWS::SQS::QueuePolicy",
      Properties: { Queues: [{ Ref: id }], PolicyDocument: policy(statements) },
    },
  };
}
