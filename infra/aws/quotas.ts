// A stack grows with its clusters. CloudFormation and IAM would refuse too many only in the middle of a deploy.

import { FUNCTIONS, QUEUES } from "../../shared/contract/functions.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import { charactersOf } from "./policy.ts";
import type { Resources } from "./stack.ts";

const MAX_RESOURCES = 500;
const MAX_POLICY_CHARACTERS = 10_240;
const MAX_ATTACHED_POLICIES = 10;

/** What serverless.yml adds: each function and its log, each queue's trigger, three for the timer, two for the bucket. */
export const ADDED_RESOURCES = 2 * FUNCTIONS.length + QUEUES.length + 5;

const FIX = "divide the clusters between stages, each deployed with a --config of its own";

export function checkQuotas(resources: Resources, timers: number): void {
  const count = Object.keys(resources).length + ADDED_RESOURCES + 2 * (timers - 1);
  if (count > MAX_RESOURCES) {
    throw new BadInput(`the stack would have ${count} resources, and CloudFormation allows ${MAX_RESOURCES}; ${FIX}`);
  }
  for (const [id, { Type, Properties }] of Object.entries(resources)) {
    if (Type !== "AWS::IAM::Role") continue;
    const { Policies, ManagedPolicyArns: attached = [] } = Properties as { Policies: unknown; ManagedPolicyArns?: [] };
    if (attached.length > MAX_ATTACHED_POLICIES)
      throw new BadInput(
        `${id} would need ${attached.length} policies, and IAM allows ${MAX_ATTACHED_POLICIES}; ${FIX}`,
      );
    const size = charactersOf(Policies);
    if (size <= MAX_POLICY_CHARACTERS) continue;
    throw new BadInput(
      `the policy of ${id} would have about ${size} characters, and IAM allows ${MAX_POLICY_CHARACTERS}; ${FIX}`,
    );
  }
}
