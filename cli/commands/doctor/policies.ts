import { parse } from "../../../shared/contract/parse.ts";
import { policySpec } from "../../../shared/contract/policy.ts";
import { BadInput, messageOf } from "../../../shared/contract/problems.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { nameOf } from "../../../shared/core/kubernetes/objects.ts";
import type { Policy } from "../../../shared/core/policy/policy.ts";
import { everywhere } from "../../../shared/engine/namespaces.ts";
import { checkPolicy } from "../../../shared/engine/observe/resolution.ts";
import type { Cluster, Ports } from "../../../shared/engine/ports.ts";
import { type Finding, failed, ok, skipped } from "./finding.ts";

/** A finding for each ReleasePolicy under which a Release would be refused, or else one for all. */
export async function checkPolicies(ports: Ports, cluster: Cluster): Promise<Finding[]> {
  const check = `cluster ${cluster.name}: policies`;
  try {
    const policies = await everywhere(cluster, (namespace) =>
      cluster.kube.list<Policy>(KINDS.ReleasePolicy, { namespace }),
    );
    const findings: Finding[] = [];
    for (const policy of policies) {
      const problem = await problemOf(ports, cluster, policy);
      const fix = "correct it, or give doctor the engine's config";
      if (problem) findings.push({ check: `cluster ${cluster.name}: ${nameOf(policy)}`, ...failed(problem, fix) });
    }
    if (policies.length === 0 || findings.length > 0) return findings;
    return [{ check, ...ok(`a Release would be accepted under each (${policies.length})`) }];
  } catch (error) {
    return [{ check, ...skipped(messageOf(error)) }];
  }
}

async function problemOf(ports: Ports, cluster: Cluster, { metadata, spec }: Policy): Promise<string | undefined> {
  try {
    await checkPolicy(ports, cluster, metadata.namespace ?? "", metadata.name, parse(policySpec, spec, ["spec"]));
    return undefined;
  } catch (error) {
    if (error instanceof BadInput) return error.message;
    throw error;
  }
}
