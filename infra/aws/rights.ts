// Who may do what. A function's log and its own queue follow from the table of functions; the rest is here.

import { iamActions, secretsOf, secretsOfHook } from "../../shared/adapters/providers/needs.ts";
import type { SecretRef } from "../../shared/contract/config/secret.ts";
import {
  deadLetterQueue,
  type FunctionEntry,
  type FunctionName,
  QUEUES,
  type QueueName,
  STEP_FUNCTIONS,
} from "../../shared/contract/functions.ts";
import { arn, physicalName, pseudo, queueArn, roleArn, type Sub } from "./names.ts";
import { allow, type Statement } from "./policy.ts";
import type { Stack } from "./stack.ts";

export type Grant = (stack: Stack) => Statement[];

const MAX_SECRETS_IN_CONDITION = 20;

const CONSUME = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"];

/** A hop may pass the baton to any step, since it also re-sends a baton that it finds unsent. */
const STEP_GRANTS: readonly Grant[] = [sendTo([...STEP_FUNCTIONS, "notify"])];

const CAMPAIGN_GRANTS: readonly Grant[] = [...STEP_GRANTS, sendTo(["advance-campaign"])];

const GRANTS: Readonly<Record<FunctionName, readonly Grant[]>> = {
  intake: CAMPAIGN_GRANTS,
  "claim-deployment": STEP_GRANTS,
  "scale-canary": STEP_GRANTS,
  "shift-traffic": STEP_GRANTS,
  "evaluate-pause": STEP_GRANTS,
  "run-analysis": [...STEP_GRANTS, readProviderSecrets, readHookSecrets],
  "promote-service": STEP_GRANTS,
  "release-deployment": STEP_GRANTS,
  "advance-campaign": [...CAMPAIGN_GRANTS, readProviderSecrets],
  notify: [reachSinks],
  sweep: CAMPAIGN_GRANTS,
  inspect: [readProviderSecrets],
  replay: [readDeadLetters, sendTo(QUEUES)],
};

export function functionRights(stack: Stack, { name, trigger }: FunctionEntry): Statement[] {
  const logGroup = arn("logs", stack.region, `log-group:/aws/lambda/${physicalName(stack, name)}:*`);
  return [
    ...allow(["logs:CreateLogStream", "logs:PutLogEvents"], [logGroup]),
    ...(trigger.on === "queue" ? consume(stack, trigger.queue) : []),
    ...(stack.vpc ? joinVpc() : []),
    ...GRANTS[name].flatMap((grant) => grant(stack)),
  ];
}

/** What is done with a cluster's `aws` access. templates/cluster-role.yaml gives the same in another account. */
export function clusterRights({ config, region }: Stack): Statement[] {
  const own = Object.values(config.clusters ?? {}).flatMap(({ eks }) =>
    eks && !eks.roleArn ? arn("eks", eks.region ?? region, `cluster/${eks.name}`) : [],
  );
  const balancers = ["LoadBalancers", "Listeners", "Rules", "Tags", "TargetHealth"];
  return [
    ...allow(["eks:DescribeCluster"], own),
    ...allow([...new Set(Object.values(config.providers ?? {}).flatMap(iamActions))], ["*"]),
    // These calls cannot be limited to a resource.
    ...allow(
      balancers.map((noun) => `elasticloadbalancing:Describe${noun}`),
      ["*"],
    ),
  ];
}

export function reachesClusters(name: FunctionName): boolean {
  return name !== "notify" && name !== "replay";
}

function consume(stack: Stack, queue: QueueName): Statement[] {
  return [
    ...allow([...CONSUME, "sqs:GetQueueAttributes"], [queueArn(stack, queue)]),
    ...allow(["sqs:SendMessage"], [queueArn(stack, deadLetterQueue(queue))]),
  ];
}

function sendTo(queues: readonly QueueName[]): Grant {
  return (stack) =>
    allow(
      ["sqs:SendMessage"],
      queues.map((queue) => queueArn(stack, queue)),
    );
}

function readDeadLetters(stack: Stack): Statement[] {
  return allow(
    CONSUME,
    QUEUES.map((queue) => queueArn(stack, deadLetterQueue(queue))),
  );
}

/** For each function that `reachesClusters`. This grows with the fleet. */
export function reachClusters(stack: Stack): Statement[] {
  const clusters = Object.values(stack.config.clusters ?? {});
  const foreign = new Set(clusters.flatMap(({ eks }) => eks?.roleArn ?? []));
  const kubeconfigs = clusters.flatMap(({ kubeconfigSecret }) => kubeconfigSecret ?? []);
  return [...allow(["sts:AssumeRole"], [roleArn(stack, "cluster"), ...foreign]), ...readSecrets(stack, kubeconfigs)];
}

function readProviderSecrets(stack: Stack): Statement[] {
  return readSecretRefs(stack, Object.values(stack.config.providers ?? {}).flatMap(secretsOf));
}

function readHookSecrets(stack: Stack): Statement[] {
  return readSecretRefs(stack, Object.values(stack.config.hooks ?? {}).flatMap(secretsOfHook));
}

function reachSinks(stack: Stack): Statement[] {
  const sinks = Object.values(stack.config.events ?? {});
  const queues = sinks.flatMap(({ sqs }) => (sqs ? [arnOfQueueUrl(sqs.queueUrl, stack.region)] : []));
  const buses = sinks.flatMap(({ eventBridge }) => eventBridge?.bus ?? []);
  const secrets = sinks.flatMap(({ slack, webhook }) => slack?.url ?? (webhook ? secretsOfHook(webhook) : []));
  return [
    ...allow(["sqs:SendMessage"], queues),
    // A queue may be under a key of its owner's, whose ARN the config does not say. The key's own policy still decides.
    ...allow(["kms:GenerateDataKey", "kms:Decrypt"], queues.length > 0 ? ["*"] : [], {
      StringLike: { "kms:ViaService": "sqs.*" },
    }),
    ...allow(
      ["events:PutEvents"],
      buses.map((bus) => (bus.startsWith("arn:") ? bus : arn("events", stack.region, `event-bus/${bus}`))),
    ),
    ...readSecretRefs(stack, secrets),
  ];
}

function arnOfQueueUrl(queueUrl: string, ownRegion: string): Sub {
  const { hostname, pathname } = new URL(queueUrl);
  const region = /^sqs\.([a-z0-9-]+)\./.exec(hostname)?.[1] ?? ownRegion;
  return { "Fn::Sub": `arn:${pseudo("Partition")}:sqs:${region}${pathname.replaceAll("/", ":")}` };
}

function readSecretRefs(stack: Stack, refs: readonly SecretRef[]): Statement[] {
  return readSecrets(
    stack,
    refs.flatMap(({ secretsManager }) => secretsManager?.id ?? []),
  );
}

/** By name or ARN. Secrets Manager ends every ARN with six characters of its own, which an id may leave out. */
function readSecrets({ region }: Stack, ids: readonly string[]): Statement[] {
  const secrets = [...new Set(ids)].flatMap<ReturnType<typeof arn> | string>((id) =>
    id.startsWith("arn:") ? [id, `${id}-??????`] : arn("secretsmanager", region, `secret:${id}-??????`),
  );
  // Secrets Manager decrypts only what the first statement lets it read, so a long list need not be given twice.
  const named = secrets.length <= MAX_SECRETS_IN_CONDITION && { "kms:EncryptionContext:SecretARN": secrets };
  const forThese = { StringLike: { "kms:ViaService": "secretsmanager.*", ...named } };
  return [
    ...allow(["secretsmanager:GetSecretValue"], secrets),
    ...allow(["kms:Decrypt"], secrets.length > 0 ? ["*"] : [], forThese),
  ];
}

/** For Lambda itself. Calls from the function's code carry its ARN, and so get none of this. */
function joinVpc(): Statement[] {
  const calls = [
    "CreateNetworkInterface",
    "DeleteNetworkInterface",
    "DescribeNetworkInterfaces",
    "DescribeSubnets",
    "AssignPrivateIpAddresses",
    "UnassignPrivateIpAddresses",
  ];
  const actions = calls.map((call) => `ec2:${call}`);
  const fromCode = { Null: { "lambda:SourceFunctionArn": "false" } };
  return [...allow(actions, ["*"]), { Effect: "Deny", Action: actions, Resource: ["*"], Condition: fromCode }];
}
