// The metrics that alarms and the dashboard read.
import { type DeadLetterQueueName, deadLetterQueue, type QueueName } from "../../shared/contract/functions.ts";
import { METRIC_NAMESPACE, type Metric } from "../../shared/hosts/lambda/metrics.ts";
import { physicalName } from "./names.ts";
import type { Stack } from "./stack.ts";

export interface Series {
  readonly namespace: string;
  readonly name: string;
  readonly dimensions: Readonly<Record<string, string>>;
}

export function sweepSeries({ stage }: Stack, name: Metric, cluster?: string): Series {
  return { namespace: METRIC_NAMESPACE, name, dimensions: { Stage: stage, ...(cluster && { Cluster: cluster }) } };
}

export function deadLetters(stack: Stack, queue: QueueName): Series {
  return queueSeries(stack, "ApproximateNumberOfMessagesVisible", deadLetterQueue(queue));
}

export function queueAge(stack: Stack, queue: QueueName): Series {
  return queueSeries(stack, "ApproximateAgeOfOldestMessage", queue);
}

function queueSeries(stack: Stack, name: string, queue: QueueName | DeadLetterQueueName): Series {
  return { namespace: "AWS/SQS", name, dimensions: { QueueName: physicalName(stack, queue) } };
}
