import type { Stack } from "../../infra/aws/stack.ts";
import { defaultCluster } from "../../shared/adapters/clusters/default-cluster.ts";
import { secretsOf, secretsOfHook } from "../../shared/adapters/providers/needs.ts";
import type { SecretRef } from "../../shared/contract/config/secret.ts";
import type { Config } from "../../shared/contract/config.ts";
import { BadInput, badField, type Problem } from "../../shared/contract/problems.ts";

const RETENTIONS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

interface Flag {
  readonly value: string;
  readonly help: string;
  readonly form: RegExp;
  /** The form, in words. */
  readonly wanted: string;
}

const flag = (value: string, help: string, form: RegExp, wanted: string): Flag => ({ value, help, form, wanted });

export const STACK_FLAGS = {
  stage: flag(
    "name",
    "one of several stacks in an account (default: dev)",
    /^[a-z][a-z0-9]{0,15}$/,
    "up to 16 of a-z and 0-9, such as prod",
  ),
  region: flag("name", "default: $AWS_REGION, or us-east-1", /^[a-z]+(-[a-z]+)+-\d+$/, "a region, such as eu-west-1"),
  subnets: flag(
    "ids",
    "run the functions in a VPC",
    /^subnet-\w+(,subnet-\w+)*$/,
    "subnet ids with commas between them",
  ),
  "security-groups": flag("ids", "with --subnets", /^sg-\w+(,sg-\w+)*$/, "security group ids with commas between them"),
  "log-level": flag("level", "default: info", /^(debug|info|warn|error)$/, "debug, info, warn or error"),
  "log-retention": flag(
    "days",
    "default: 30",
    new RegExp(`^(${RETENTIONS.join("|")})$`),
    `one of these numbers of days: ${RETENTIONS.join(", ")}`,
  ),
  "alarm-topic": flag(
    "arn",
    "an SNS topic for the alarms (default: a new one)",
    /^arn:[a-z-]+:sns:/,
    "an SNS topic's ARN",
  ),
  "permissions-boundary": flag("arn", "for every role", /^arn:[a-z-]+:iam:/, "an IAM policy's ARN"),
  concurrency: flag(
    "n",
    "how many functions the stack may run at once (default: all that the account has free)",
    /^[1-9]\d{0,6}$/,
    "a whole number, such as 1000",
  ),
} as const;

export type Flags = Partial<Record<keyof typeof STACK_FLAGS, string>>;

/** The stack that these flags ask for. Throws BadInput for one that could not work. */
export function stackOf(flags: Flags, config: Config, env: NodeJS.ProcessEnv): Stack {
  for (const [name, { form, wanted }] of Object.entries(STACK_FLAGS)) {
    const value = flags[name as keyof Flags];
    if (value !== undefined && !form.test(value))
      throw new BadInput(`--${name}: "${value}" will not do; give ${wanted}`);
  }
  return {
    stage: flags.stage ?? "dev",
    region: flags.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1",
    config: deployable(config),
    logLevel: flags["log-level"] ?? "info",
    logRetentionDays: Number(flags["log-retention"] ?? 30),
    vpc: vpcOf(flags),
    alarmTopic: flags["alarm-topic"],
    permissionsBoundary: flags["permissions-boundary"],
    concurrency: flags.concurrency === undefined ? undefined : Number(flags.concurrency),
  };
}

function vpcOf({ subnets, "security-groups": groups }: Flags): Stack["vpc"] {
  if (subnets && groups) return { subnetIds: subnets.split(","), securityGroupIds: groups.split(",") };
  if (subnets || groups) throw new BadInput("--subnets and --security-groups go together; give both or neither");
  return undefined;
}

/** Refuses here what would otherwise fail in every function. */
function deployable(config: Config): Config {
  defaultCluster(config);
  for (const [name, { context, inCluster }] of Object.entries(config.clusters ?? {})) {
    if (context) {
      throw badField(["clusters", name, "context"], "a function has no local kubeconfig; use eks or kubeconfigSecret");
    }
    if (inCluster) {
      throw badField(["clusters", name, "inCluster"], "a function runs in no cluster; use eks or kubeconfigSecret");
    }
    if (!/^[!-~]{1,200}$/.test(name)) {
      throw badField(["clusters", name], "cannot name a metric or an alarm; use up to 200 ASCII characters, no spaces");
    }
  }
  const problems = envSecrets(config);
  if (problems.length > 0) throw new BadInput(problems);
  return config;
}

function envSecrets({ providers = {}, hooks = {}, events = {} }: Config): Problem[] {
  const within = <T>(
    section: string,
    entries: Record<string, T>,
    secrets: (entry: T) => readonly SecretRef[],
  ): Problem[] =>
    Object.entries(entries).flatMap(([name, entry]) =>
      secrets(entry).flatMap(({ env }) => (env ? { path: [section, name], message: adviceOn(env) } : [])),
    );
  return [
    ...within("providers", providers, secretsOf),
    ...within("hooks", hooks, secretsOfHook),
    ...within("events", events, ({ slack, webhook }) => (webhook ? secretsOfHook(webhook) : slack ? [slack.url] : [])),
  ];
}

function adviceOn(variable: string): string {
  const id = `baton/${variable}`;
  const store = `printenv ${variable} | aws secretsmanager create-secret --name ${id} --secret-string file:///dev/stdin`;
  return `a function has no variable ${variable}; write {secretsManager: {id: ${id}}} in place of {env: ${variable}}, and store it with: ${store}`;
}
