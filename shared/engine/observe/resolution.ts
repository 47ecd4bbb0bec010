import type { KubeClient } from "../../adapters/kube/client.ts";
import { isUnauthorized } from "../../adapters/kube/errors.ts";
import { policiesOf, releasesOf } from "../../adapters/kube/releases.ts";
import { parse } from "../../contract/parse.ts";
import { type PolicySpec, policySpec } from "../../contract/policy.ts";
import { messageOf } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Resolution } from "../../contract/release-status.ts";
import { type AnalysisTemplate, kindOfTemplate, resolveStrategy, templateRefs } from "../../core/analysis/templates.ts";
import type { Preflight, Proposal, ValidClaim } from "../../core/model/preflight.ts";
import { resolve } from "../../core/policy/policy.ts";
import { validateClaim } from "../../core/release/preflight/validate.ts";
import { driverOf } from "../../core/targets/index.ts";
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
  return withTemplates(kube, namespace, spec, resolution);
}

/** Adds the Release's own copy of the templates and presets that it names. */
async function withTemplates(
  kube: KubeClient,
  namespace: string,
  own: ReleaseSpec,
  resolution: Resolution,
  unapplied: readonly AnalysisTemplate[] = [],
): Promise<Resolution> {
  const spec = { ...own, ...resolution.settings };
  const refs = new Map(templateRefs(spec).map((ref) => [`${ref.clusterScope}/${ref.name}`, ref]));
  const found = await Promise.all(
    [...refs.values()].map(
      (ref) =>
        unapplied.find(({ kind, metadata }) => kind === kindOfTemplate(ref).kind && metadata.name === ref.name) ??
        kube.get<AnalysisTemplate>(kindOfTemplate(ref), ref.clusterScope ? undefined : namespace, ref.name),
    ),
  );
  const templates = found.filter((each) => each !== undefined);
  const hasWorkloads = driverOf({ spec }).pods?.sideVariables.includes("workload") ?? false;
  const resolvedStrategy = resolveStrategy(spec, templates, hasWorkloads);
  return resolvedStrategy ? { ...resolution, settings: { ...resolution.settings, resolvedStrategy } } : resolution;
}

type PreflightReader = (ports: Ports, cluster: Cluster, proposal: Proposal) => Promise<Preflight>;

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
  read: PreflightReader = readPreflight,
): Promise<CheckedProposal> {
  const own = { metadata: { namespace, name, uid: "" }, spec };
  return checkResolved(ports, cluster, own, await readResolution(cluster, own), read);
}

/** The same checks for a policy, as for a Release that takes all of its settings. Whatever policy the cluster has is left out. */
export async function checkPolicy(
  ports: Ports,
  cluster: Cluster,
  namespace: string,
  name: string,
  policy: PolicySpec,
  unapplied: readonly AnalysisTemplate[] = [],
): Promise<CheckedProposal> {
  const { trigger, enforce, historyLimit, ...spec } = policy;
  const own = { metadata: { namespace, name, uid: "" }, spec };
  return checkResolved(
    ports,
    cluster,
    own,
    await withTemplates(cluster.kube, namespace, spec, { settings: {} }, unapplied),
    readPreflight,
  );
}

async function checkResolved(
  ports: Ports,
  cluster: Cluster,
  { metadata, spec }: Proposal,
  resolution: Resolution,
  read: PreflightReader,
): Promise<CheckedProposal> {
  const { namespace } = metadata;
  const proposal = { metadata, spec: { ...spec, ...resolution.settings } };
  const preflight = await read(ports, cluster, proposal).catch((error) => {
    if (!isUnauthorized(error)) throw error;
    const fix = `bind its rights in "${namespace}" with baton install --namespaces, and check with baton doctor`;
    throw new MissingRight([{ path: ["namespace"], message: `Baton lacks a right (${messageOf(error)}); ${fix}` }]);
  });
  const valid = validateClaim(proposal, preflight);
  // Nothing is claimed, so the claim only has to give the queries their variables.
  return { proposal, resolution, preflight, valid: { ...valid, claim: { ...valid.claim, ...valid.reach } } };
}
