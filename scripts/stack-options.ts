import { parseArgs } from "node:util";
import { loadConfig } from "../cli/input/config-file.ts";
import type { Stack } from "../infra/aws/stack.ts";
import { defaultCluster } from "../shared/adapters/clusters/default-cluster.ts";
import type { Config } from "../shared/contract/config.ts";
import { BadInput, badField, messageOf } from "../shared/contract/problems.ts";

const RETENTIONS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

/** Each flag's form, and how to say it. */
const FLAGS = {
  stage: [/^[a-z][a-z0-9]{0,15}$/, "up to 16 of a-z and 0-9, such as prod"],
  region: [/^[a-z]+(-[a-z]+)+-\d+$/, "a region, such as eu-west-1"],
  config: [/./, "a file"],
  subnets: [/^subnet-\w+(,subnet-\w+)*$/, "subnet ids with commas between them"],
  "security-groups": [/^sg-\w+(,sg-\w+)*$/, "security group ids with commas between them"],
  "log-level": [/^(debug|info|warn|error)$/, "debug, info, warn or error"],
  "log-retention": [
    new RegExp(`^(${RETENTIONS.join("|")})$`),
    `one of these numbers of days: ${RETENTIONS.join(", ")}`,
  ],
  "alarm-topic": [/^arn:[a-z-]+:sns:/, "an SNS topic's ARN"],
  "permissions-boundary": [/^arn:[a-z-]+:iam:/, "an IAM policy's ARN"],
} as const;

type Flags = Partial<Record<keyof typeof FLAGS, string>>;

/** The stack that the arguments of `npm run package` or `npm run deploy` ask for. */
export async function stackFrom(args: string[], env: NodeJS.ProcessEnv = process.env): Promise<Stack> {
  const flags = readFlags(args);
  return {
    stage: flags.stage ?? "dev",
    region: flags.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1",
    config: deployable(await loadConfig(flags.config)),
    logLevel: flags["log-level"] ?? "info",
    logRetentionDays: Number(flags["log-retention"] ?? 30),
    vpc: vpcOf(flags),
    alarmTopic: flags["alarm-topic"],
    permissionsBoundary: flags["permissions-boundary"],
  };
}

function readFlags(args: string[]): Flags {
  const names = Object.keys(FLAGS) as (keyof Flags)[];
  let flags: Flags;
  try {
    flags = parseArgs({ args, options: Object.fromEntries(names.map((name) => [name, { type: "string" }])) })
      .values as Flags;
  } catch (error) {
    throw new BadInput(`${messageOf(error)}; the options are: --${names.join(", --")}`);
  }
  for (const name of names) {
    const [value, [form, wanted]] = [flags[name], FLAGS[name]];
    if (value !== undefined && !form.test(value))
      throw new BadInput(`--${name}: "${value}" will not do; give ${wanted}`);
  }
  return flags;
}

function vpcOf({ subnets, "security-groups": groups }: Flags): Stack["vpc"] {
  if (subnets && groups) return { subnetIds: subnets.split(","), securityGroupIds: groups.split(",") };
  if (subnets || groups) throw new BadInput("--subnets and --security-groups go together; give both or neither");
  return undefined;
}

/** Refuses here what would otherwise fail in every function. */
function deployable(config: Config): Config {
  defaultCluster(config);
  for (const [name, { context }] of Object.entries(config.clusters ?? {})) {
    if (context) {
      throw badField(["clusters", name, "context"], "a function has no local kubeconfig; use eks or kubeconfigSecret");
    }
    if (!/^[!-~]{1,200}$/.test(name)) {
      throw badField(["clusters", name], "cannot name a metric or an alarm; use up to 200 ASCII characters, no spaces");
    }
  }
  return config;
}
