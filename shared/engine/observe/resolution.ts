import { isUnauthorized } from "../../adapters/kube/errors.ts";
import { policiesOf, releasesOf } from "../../adapters/kube/releases.ts";
import { parse } from "../../contract/parse.ts";
import { policySpec } from "../../contract/policy.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Resolution } from "../../contract/release-status.ts";
import type { Preflight, Proposal, ValidClaim } from "../../core/model/preflight.ts";
import { resolve } from "../../core/policy/policy.ts";
import { validateClaim } from "../../core/release/preflight/validate.ts";
import type { Cluster, Ports } from "../ports.ts";
import { MissingRight } from "../requests/receipt.ts";
import { readPreflight } from "./preflight.ts";

/** What the target's policy, as it is now, adds to a Release. Throws BadInput for one that it forbids. */
export async function readResolution(
  { kube }: Cluster,
  { metadata: { namespace }, spec }: Proposal,
): Promise<Resolution> {
  const policies = await policiesOf(kube, namespace, spec.target);
  // Earlier Releases are needed only to recognize a rollback, to which no policy applies.
  const releases = policies.length > 0 ? await releasesOf(kube, namespace, spec.target) : [];
  const resolution = resolve(spec, policies, releases, namespace);
  for (const policy of resolution.policy ? policies : [])
    parse(policySpec, policy.spec, [`ReleasePolicy ${policy.metadata.name}: spec`]);
  return resolution;
}

export interface CheckedProposal {
  readonly proposal: Proposal;
  readonly resolution: Resolution;
  readonly preflight: Preflight;
  readonly valid: ValidClaim;
}

/** All the checks of a claim, for a Release that does not exist yet. Throws BadInput for one that would be refused. */
export async function checkProposal(
  ports: Ports,
  cluster: Cluster,
  namespace: string,
  name: string,
  spec: Proposal["spec"],
  purpose: "accept" | "claim" = "claim",
): Promise<CheckedProposal> {
  const metadata = { namespace, name, uid: "" };
  const resolution = await readResolution(cluster, { metadata, spec });
  const proposal = { metadata, spec: { ...spec, ...resolution.settings } };
  const preflight = await readPreflight(ports, cluster, proposal, purpose).catch((error) => {
    if (!isUnauthorized(error)) throw error;
    const fix = `bind its rights in "${namespace}" with baton install --namespaces, and check with baton doctor`;
    throw new MissingRight([{ path: ["namespace"], message: `Baton lacks a right (${messageOf(error)}); ${fix}` }]);
  });
  return { proposal, resolution, preflight, valid: validateClaim(proposal, preflight) };
}
