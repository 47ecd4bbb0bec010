// The metrics that alarms and the dashboard read.

import {
  type DeadLetterQueueName,
  deadLetterQueue,
  type FunctionName,
  type QueueName,
} from "../../shared/contract/functions.ts";
import { isLargeFleet } from "../../shared/hosts/lambda/fleet.ts";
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

export function functionSeries(stack: Stack, name: "Invocations" | "Errors" | "Throttles", of: FunctionName): Series {
  return { namespace: "AWS/Lambda", name, dimensions: { FunctionName: physicalName(stack, of) } };
}

/** What the sweep's counts are alarmed on and graphed by: each cluster, or in a large fleet `undefined` for all. */
export function clusterScopes({ config }: Stack): (string | undefined)[] {
  const clusters = Object.keys(config.clusters ?? {});
  return isLargeFleet(clusters.length) ? [undefined] : clusters;
}
