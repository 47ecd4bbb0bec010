import { FUNCTIONS } from "../../shared/contract/functions.ts";
import { arn, globalName, logicalId, type RoleName, roleArn } from "./names.ts";
import { policy, type Statement } from "./policy.ts";
import { clusterRights, functionRights, reachesClusters } from "./rights.ts";
import type { Resource, Resources, Stack } from "./stack.ts";

type Trust = Pick<Statement, "Principal" | "Condition">;

const LAMBDA: Trust = { Principal: { Service: "lambda.amazonaws.com" } };

/** One role for each function, and one that they assume towards clusters, so that a cluster needs one access entry. */
export function roles(stack: Stack): Resources {
  const clusterCallers = FUNCTIONS.filter(({ name }) => reachesClusters(name)).map(({ name }) => roleArn(stack, name));
  const functions: Trust = {
    Principal: { AWS: arn("iam", "", "root") },
    Condition: { ArnEquals: { "aws:PrincipalArn": clusterCallers } },
  };
  return Object.fromEntries([
    ...FUNCTIONS.map((entry) => role(stack, entry.name, LAMBDA, functionRights(stack, entry))),
    role(stack, "cluster", functions, clusterRights(stack)),
  ]);
}

function role(stack: Stack, name: RoleName, trust: Trust, rights: readonly Statement[]): [string, Resource] {
  const Properties = {
    RoleName: globalName(stack, name),
    AssumeRolePolicyDocument: policy([{ Effect: "Allow", Action: ["sts:AssumeRole"], ...trust }]),
    Policies: [{ PolicyName: "baton", PolicyDocument: policy(rights) }],
    PermissionsBoundary: stack.permissionsBoundary,
  };
  return [logicalId(name, "Role"), { Type: "AWS::IAM::Role", Properties }];
}
