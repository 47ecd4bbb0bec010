import { getCampaign, listCampaigns } from "../../adapters/kube/campaigns.ts";
import { ifStatus } from "../../adapters/kube/errors.ts";
import { getRelease, policiesOf, releasesOf } from "../../adapters/kube/releases.ts";
import type { CampaignSpec } from "../../contract/campaign-spec.ts";
import type { Scope } from "../../contract/inspect.ts";
import type { PolicySpec } from "../../contract/policy.ts";
import { BadInput } from "../../contract/problems.ts";
import type { ReleaseSpec, TargetRef } from "../../contract/release-spec.ts";
import type { AnalysisTemplate } from "../../core/analysis/templates.ts";
import type { StoredCampaign } from "../../core/campaign/campaign.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { newestOf } from "../../core/model/origin.ts";
import { FINAL_PHASES, type StoredRelease } from "../../core/model/release.ts";
import { type Movement, movement, type Standing, standing } from "../../core/policy/standing.ts";
import { previewRollbacks, type RollbackPreviews } from "../../core/release/commands/rollback.ts";
import { checkRepeat } from "../../core/release/commands/start.ts";
import { type Plan, plan } from "../../core/release/plan/plan.ts";
import { whyUnreadable } from "../../core/release/status/readability.ts";
import { lastReleased } from "../../core/release/versions.ts";
import { type CampaignPlan, isStarted, planCampaign, withTrials } from "../campaign/plan.ts";
import { checkedCampaign } from "../campaign/replacements.ts";
import { checkNamespace, everywhere } from "../namespaces.ts";
import { readRevisions, readTarget, withServing } from "../observe/live-target.ts";
import { readRoom } from "../observe/preflight.ts";
import { type CheckedProposal, checkPolicy, checkProposal } from "../observe/resolution.ts";
import type { Cluster, Ports } from "../ports.ts";
import { checkedRelease, checkedReleases, comparedWithTarget, isReadable } from "./replacements.ts";
import { tryQueries } from "./trials.ts";

export interface Listing {
  readonly releases: readonly StoredRelease[];
  readonly campaigns: readonly StoredCampaign[];
}

const SCOPE_FIELDS: Readonly<Record<Scope, string>> = {
  unarchived: "status.archived!=true",
  unfinished: FINAL_PHASES.map((phase) => `status.phase!=${phase}`).join(),
};

/** An older stack's `inspect` function gives only the standing. */
export type TargetReport = Standing & Movement & { readonly rollbacks?: RollbackPreviews };

/**
 * The questions that can be asked of a cluster. None changes anything. A succeeded Release, and a Campaign that is
 * asked for by name, is compared with its live targets, so an answer is not fit to be written back.
 */
export interface Inspector {
  release(namespace: string, name: string): Promise<StoredRelease | undefined>;
  /** In every namespace without one. */
  releases(namespace?: string, target?: TargetRef): Promise<StoredRelease[]>;
  campaign(namespace: string, name: string): Promise<StoredCampaign | undefined>;
  /** In every namespace without one. */
  campaigns(namespace?: string): Promise<StoredCampaign[]>;
  /** Without the history, which the API server leaves out. In every namespace without one. */
  recent(namespace: string | undefined, scope: Scope): Promise<Listing>;
  /** Throws BadInput for a Campaign that would be refused, in whichever of its clusters. */
  checkCampaign(namespace: string, name: string, spec: CampaignSpec): Promise<void>;
  planCampaign(namespace: string, name: string, spec: CampaignSpec): Promise<CampaignPlan>;
  standing(namespace: string, target: TargetRef): Promise<TargetReport>;
  /** Throws BadInput for a Release that a START would refuse. */
  check(namespace: string, name: string, spec: ReleaseSpec): Promise<void>;
  /** The same checks, and what the Release would do. */
  plan(namespace: string, name: string, spec: ReleaseSpec): Promise<Plan>;
  /** The same for a Release under this policy. `templates` stand in for the cluster's of the same names. */
  planPolicy(namespace: string, name: string, spec: PolicySpec, templates: readonly AnalysisTemplate[]): Promise<Plan>;
}

export function inspector(ports: Ports, cluster: Cluster): Inspector {
  const { kube } = cluster;
  const allowed = (namespace: string): string => {
    checkNamespace(cluster, namespace, "namespace");
    return namespace;
  };
  const within = async <T>(namespace: string | undefined, list: (each?: string) => Promise<T[]>): Promise<T[]> =>
    namespace === undefined ? everywhere(cluster, list) : list(allowed(namespace));
  const planOf = async (
    { proposal, resolution, preflight, valid }: CheckedProposal,
    anyVersion = false,
  ): Promise<Plan> => ({
    ...plan(proposal, preflight, await readRoom(cluster, proposal.metadata.namespace), ports.now(), anyVersion),
    policy: resolution.policy,
    trials: await tryQueries(ports, { cluster, release: proposal, claim: valid.claim }),
  });
  const isRepeat = async (namespace: string, name: string, spec: ReleaseSpec): Promise<boolean> => {
    const existing = await getRelease(kube, allowed(namespace), name);
    if (existing) checkRepeat(spec, existing);
    return existing !== undefined;
  };
  return {
    async release(namespace, name) {
      const stored = await getRelease(kube, allowed(namespace), name);
      return stored && checkedRelease(kube, stored, ports.now());
    },

    async releases(namespace, target) {
      const stored = await (namespace !== undefined && target
        ? releasesOf(kube, allowed(namespace), target)
        : within(namespace, (each) => kube.list<StoredRelease>(KINDS.Release, { namespace: each })));
      return checkedReleases(kube, stored, ports.now());
    },

    async campaign(namespace, name) {
      const stored = await getCampaign(kube, allowed(namespace), name);
      return stored && checkedCampaign(ports, cluster, stored);
    },

    campaigns: (namespace) => within(namespace, (each) => listCampaigns(kube, each)),

    async recent(namespace, scope) {
      const fields = SCOPE_FIELDS[scope];
      const [releases, campaigns] = await Promise.all([
        within(namespace, (each) => kube.list<StoredRelease>(KINDS.Release, { namespace: each, fields })),
        // Whoever may see only Releases still gets those.
        within(namespace, (each) => listCampaigns(kube, each, fields)).catch(ifStatus(403, [])),
      ]);
      return { releases: await checkedReleases(kube, releases, ports.now()), campaigns };
    },

    async checkCampaign(namespace, name, spec) {
      const draft = { metadata: { namespace: allowed(namespace), name }, spec };
      if (!(await isStarted(cluster, draft))) await planCampaign(ports, cluster, draft);
    },

    async planCampaign(namespace, name, spec) {
      const draft = { metadata: { namespace: allowed(namespace), name }, spec };
      await isStarted(cluster, draft);
      return withTrials(ports, draft, await planCampaign(ports, cluster, draft));
    },

    async standing(namespace, target) {
      const object = await readTarget(kube, allowed(namespace), { target });
      const [stored, [policy]] = await Promise.all([
        releasesOf(kube, namespace, target),
        policiesOf(kube, namespace, target),
      ]);
      const readable = stored.filter(isReadable);
      const newest = newestOf(stored);
      if (newest && !readable.includes(newest)) throw new BadInput(whyUnreadable(newest) ?? "");
      const live = await withServing(kube, object, readable);
      const releases = readable.map((each) => comparedWithTarget(each, live, readable, ports.now()));
      const unreleased = policy && !lastReleased(releases);
      return {
        ...standing(object, releases, policy, unreleased ? await readRevisions(kube, object) : undefined),
        ...movement(live, releases),
        rollbacks: previewRollbacks(releases, live),
      };
    },

    async check(namespace, name, spec) {
      if (!(await isRepeat(namespace, name, spec))) await checkProposal(ports, cluster, namespace, name, spec);
    },

    async plan(namespace, name, spec) {
      await isRepeat(namespace, name, spec);
      return planOf(await checkProposal(ports, cluster, namespace, name, spec));
    },

    async planPolicy(namespace, name, spec, templates) {
      return planOf(await checkPolicy(ports, cluster, allowed(namespace), name, spec, templates), true);
    },
  };
}
