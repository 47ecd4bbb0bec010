import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SQSClient } from "@aws-sdk/client-sqs";
import { sdkSettings } from "../../adapters/aws/access.ts";
import type { Config } from "../../contract/config.ts";
import { jsonLog, type Log } from "../../engine/log.ts";
import { CONFIG_FILE } from "./config-file.ts";

/** What a function reads from its environment and its artifact. */
export interface Installation {
  readonly stage: string;
  readonly config: Config;
  readonly clusterRoleArn: string;
  readonly sqs: SQSClient;
  readonly queueUrlPrefix: string;
  readonly log: Log;
  /** Straight to standard output: `console` would put a prefix before the JSON. */
  readonly write: (line: string) => void;
}

export function readInstallation(env: NodeJS.ProcessEnv = process.env): Installation {
  const required = (name: string): string => {
    if (env[name]) return env[name];
    throw new Error(`the environment variable ${name} is not set; deploy this function with: baton deploy`);
  };
  const write = (line: string): void => void process.stdout.write(line);
  return {
    stage: required("BATON_STAGE"),
    config: JSON.parse(readFileSync(join(env.LAMBDA_TASK_ROOT ?? ".", CONFIG_FILE), "utf8")),
    clusterRoleArn: required("BATON_CLUSTER_ROLE_ARN"),
    sqs: new SQSClient({ ...sdkSettings(), useQueueUrlAsEndpoint: false }),
    queueUrlPrefix: required("BATON_QUEUE_URL_PREFIX"),
    log: jsonLog(write, env.BATON_LOG_LEVEL),
    write,
  };
}
