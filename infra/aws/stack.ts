import type { Config } from "../../shared/contract/config.ts";

/** All that a stack is made from. */
export interface Stack {
  readonly stage: string;
  readonly region: string;
  readonly config: Config;
  readonly logLevel: string;
  readonly logRetentionDays: number;
  readonly vpc?: { readonly subnetIds: readonly string[]; readonly securityGroupIds: readonly string[] };
  /** An SNS topic for the alarms. The stack makes its own without it. */
  readonly alarmTopic?: string;
  readonly permissionsBoundary?: string;
  /** How many functions the stack may run at once. Default: what most accounts can. */
  readonly concurrency?: number;
}

export interface Resource {
  readonly Type: string;
  readonly Properties: object;
}

/** CloudFormation resources, by logical id. */
export type Resources = Readonly<Record<string, Resource>>;
