// Packages the stack, and reads its template as CloudFormation and IAM would.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runOsls } from "../../cli/deploy/osls.ts";
import { stackFrom } from "../../scripts/stack-options.ts";
import { ACCOUNT } from "./aws.ts";

// biome-ignore lint/suspicious/noExplicitAny: each type of resource has its own properties, and the tests check them
export type Properties = Record<string, any>;

export interface Template {
  readonly Resources: Readonly<Record<string, { Type: string; Properties: Properties }>>;
  readonly Outputs: Properties;
}

export interface Statement {
  readonly Effect: string;
  readonly Action: readonly string[];
  readonly Resource: readonly string[];
  readonly Condition?: Properties;
}

const PSEUDO: Readonly<Record<string, string>> = { AccountId: ACCOUNT, Partition: "aws", URLSuffix: "amazonaws.com" };

/** Leaves the artifacts in `folder`. It has no credentials, so it can only work offline. */
export async function packageStack(folder: string, args: string[]): Promise<Template> {
  const env = { PATH: process.env.PATH, HOME: folder, AWS_EC2_METADATA_DISABLED: "true" };
  await runOsls(await stackFrom(args), ["package", "--package", join(folder, "package")], { folder, env });
  const text = readFileSync(join(folder, "package/cloudformation-template-update-stack.json"), "utf8");
  return JSON.parse(text, (_, value) =>
    value?.["Fn::Sub"]?.includes?.("AWS::")
      ? value["Fn::Sub"].replace(/\$\{AWS::(\w+)\}/g, (_: string, name: string) => PSEUDO[name])
      : value,
  );
}

export function ofType({ Resources }: Template, type: string): Properties[] {
  return Object.values(Resources).flatMap(({ Type, Properties }) => (Type === `AWS::${type}` ? Properties : []));
}

/** The resource behind a Ref, a GetAtt or a Sub of one attribute. */
export function follow({ Resources }: Template, reference: Properties): Properties {
  const resource = Resources[reference.Ref ?? reference["Fn::GetAtt"]?.[0] ?? reference["Fn::Sub"].match(/\w+/)[0]];
  if (!resource) throw new Error(`nothing in the template answers to ${JSON.stringify(reference)}`);
  return resource.Properties;
}

export function arnOfRole({ RoleName }: Properties): string {
  return `arn:aws:iam::${ACCOUNT}:role/${RoleName}`;
}

export function rightsOf(role: Properties): Statement[] {
  return role.Policies.flatMap(({ PolicyDocument }: Properties) => PolicyDocument.Statement);
}

export function allows(role: Properties, action: string, resource: string): boolean {
  const matches = (pattern: string): boolean =>
    new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("?", ".").replaceAll("*", ".*")}$`).test(resource);
  return rightsOf(role).some(
    ({ Effect, Action, Resource, Condition }) =>
      Effect === "Allow" && !Condition && Action.includes(action) && Resource.some(matches),
  );
}
