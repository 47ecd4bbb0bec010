import { FUNCTIONS } from "../../shared/contract/functions.ts";
import { arn, globalName, logicalId, type RoleName, roleArn } from "./names.ts";
import { charactersOf, inManagedParts, policy, type Statement } from "./policy.ts";
import { clusterRights, functionRights, reachClusters, reachesClusters } from "./rights.ts";
import type { Resource, Resources, Stack } from "./stack.ts";

type Trust = Pick<Statement, "Principal" | "Condition">;

/** Rights that grow with the clusters: in a role itself while they are few, and else in policies that roles share. */
interface FleetRights {
  readonly inline: readonly Statement[];
  readonly policies: readonly [id: string, Resource][];
}

/** Leaves over half of a role's own policy to its other rights. */
const MOST_INLINE_CHARACTERS = 4000;

const LAMBDA: Trust = { Principal: { Service: "lambda.amazonaws.com" } };

/** One role for each function, and one that they assume towards clusters, so that a cluster needs one access entry. */
export function roles(stack: Stack): Resources {
  const clusterCallers = FUNCTIONS.filter(({ name }) => reachesClusters(name)).map(({ name }) => roleArn(stack, name));
  const functions: Trust = {
    Principal: { AWS: arn("iam", "", "root") },
    Condition: { ArnEquals: { "aws:PrincipalArn": clusterCallers } },
  };
  const reaching = fleetRights("ReachClusters", reachClusters(stack));
  const describing = fleetRights("DescribeClusters", clusterRights(stack));
  return Object.fromEntries([
    ...FUNCTIONS.map((entry) =>
      role(stack, entry.name, LAMBDA, functionRights(stack, entry), reachesClusters(entry.name) ? reaching : undefined),
    ),
    role(stack, "cluster", functions, [], describing),
    ...reaching.policies,
    ...describing.policies,
  ]);
}

function fleetRights(id: string, statements: readonly Statement[]): FleetRights {
  if (charactersOf(statements) <= MOST_INLINE_CHARACTERS) return { inline: statements, policies: [] };
  const policies = inManagedParts(statements).map((part, index): [string, Resource] => [
    `${id}${index + 1}Policy`,
    { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: policy(part) } },
  ]);
  return { inline: [], policies };
}

function role(
  stack: Stack,
  name: RoleName,
  trust: Trust,
  own: readonly Statement[],
  fleet?: FleetRights,
): [string, Resource] {
  const { inline = [], policies = [] } = fleet ?? {};
  const rights = [...own, ...inline];
  const Properties = {
    RoleName: globalName(stack, name),
    AssumeRolePolicyDocument: policy([{ Effect: "Allow", Action: ["sts:AssumeRole"], ...trust }]),
    Policies: rights.length > 0 ? [{ PolicyName: "baton", PolicyDocument: policy(rights) }] : [],
    ManagedPolicyArns: policies.length > 0 ? policies.map(([id]) => ({ Ref: id })) : undefined,
    PermissionsBoundary: stack.permissionsBoundary,
  };
  return [logicalId(name, "Role"), { Type: "AWS::IAM::Role", Properties }];
}
