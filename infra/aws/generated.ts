import { type Shard, sweepShards } from "../../shared/hosts/lambda/fleet.ts";
import { alarms, alarmTopic } from "./alarms.ts";
import { concurrencyOfQueue } from "./concurrency.ts";
import { dashboard } from "./dashboard.ts";
import { arn, logicalId, physicalName, queueUrlPrefix, roleArn } from "./names.ts";
import { queues } from "./queues.ts";
import { checkQuotas } from "./quotas.ts";
import { roles } from "./roles.ts";
import type { Stack } from "./stack.ts";

/** The parts of serverless.yml that follow from the table of functions, the config and the options. */
export function generated(stack: Stack): object {
  const Resources = { ...queues(stack), ...roles(stack), ...alarms(stack), ...dashboard(stack) };
  const sweepEvents = timers(stack);
  checkQuotas(Resources, sweepEvents.length);
  return {
    environment: {
      BATON_STAGE: stack.stage,
      BATON_QUEUE_URL_PREFIX: queueUrlPrefix(stack),
      BATON_CLUSTER_ROLE_ARN: roleArn(stack, "cluster"),
      BATON_LOG_LEVEL: stack.logLevel,
    },
    logRetentionInDays: stack.logRetentionDays,
    vpc: stack.vpc,
    concurrencyOfQueue: concurrencyOfQueue(stack),
    sweepEvents,
    resources: {
      Description: "Baton: progressive delivery for Kubernetes",
      Resources,
      Outputs: outputs(stack),
    },
  };
}

function timers({ config }: Stack): object[] {
  const shards = sweepShards(Object.keys(config.clusters ?? {}).length);
  return Array.from({ length: shards }, (_, shard) => ({
    schedule: { rate: ["rate(1 minute)"], input: { shard, shards } satisfies Shard },
  }));
}

function outputs(stack: Stack): object {
  const requests = logicalId("requests", "Queue");
  return {
    RequestsQueueUrl: { Description: "The value for BATON_QUEUE_URL", Value: { Ref: requests } },
    RequestsQueueArn: {
      Description: "Allow callers sqs:SendMessage on it",
      Value: { "Fn::GetAtt": [requests, "Arn"] },
    },
    ClusterRoleArn: { Description: "Give it an access entry in each EKS cluster", Value: roleArn(stack, "cluster") },
    AlarmTopicArn: { Description: "Subscribe to it", Value: alarmTopic(stack) },
    InspectFunctionArn: {
      Description: "Allow callers with no kubeconfig lambda:InvokeFunction on it",
      Value: arn("lambda", stack.region, `function:${physicalName(stack, "inspect")}`),
    },
    ReplayFunction: { Description: "Lists and replays dead letters", Value: physicalName(stack, "replay") },
  };
}
