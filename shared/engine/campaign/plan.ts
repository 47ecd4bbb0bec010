import { getCampaign } from "../../adapters/kube/campaigns.ts";
import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { BadInput, messageOf } from "../../contract/problems.ts";
import { type Draft, describeRow, type Member, membersIn, type RowRef, rowsOf } from "../../core/campaign/members.ts";
import { closure } from "../../core/model/windows.ts";
import { type Plan, plan, type Trial } from "../../core/release/plan/plan.ts";
import { tryBake, tryQueries } from "../inspect/trials.ts";
import { readRoom } from "../observe/preflight.ts";
import { checkProposal } from "../observe/resolution.ts";
import type { Subject } from "../observe/sampling.ts";
import type { Cluster, Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import { isPermanent } from "./observe.ts";
import { aboutMember, reach, validateCampaign } from "./reach.ts";
import { checkSameCampaign } from "./requests.ts";

/** What a Campaign would do, if it were started now. */
export interface CampaignPlan {
  readonly clusters: readonly (Pick<ClusterStatus, "cluster" | "wave"> & Findings)[];
  readonly warnings: readonly string[];
}

interface Findings {
  /** By the release's name. One that is skipped has none. */
  readonly releases: Readonly<Record<string, Pick<Plan, "changes" | "steps" | "warnings">>>;
  /** Why the cluster could not be checked. */
  readonly trouble?: string;
  /** Of its Releases' queries, and of its wave's bake. */
  readonly trials?: readonly Trial[];
}

interface PlannedRow extends Pick<Findings, "trouble"> {
  readonly row: RowRef;
  readonly members: readonly PlannedMember[];
}

interface PlannedMember {
  readonly member: Member;
  readonly outline: Findings["releases"][string];
  /** What its queries are about. */
  readonly subject: Subject;
}

/** Throws BadInput if the name is another Campaign's. */
export async function isStarted({ kube }: Cluster, draft: Draft): Promise<boolean> {
  const existing = await getCampaign(kube, draft.metadata.namespace, draft.metadata.name);
  if (existing) checkSameCampaign(draft, existing);
  return existing !== undefined;
}

/** Throws BadInput for a Campaign that would be refused. */
export async function planCampaign(ports: Ports, home: Cluster, draft: Draft): Promise<PlannedRow[]> {
  const atHome = { home, campaign: { ...draft, status: { requested: true } } };
  validateCampaign(ports, atHome);
  return Promise.all(rowsOf(draft.spec).map((row) => planRow(ports, reach(ports, atHome, row.cluster), draft, row)));
}

/** Apart from the plan itself, since a provider that is down today is no reason to refuse a Campaign. */
export async function withTrials(ports: Ports, draft: Draft, planned: readonly PlannedRow[]): Promise<CampaignPlan> {
  const clusters: CampaignPlan["clusters"][number][] = [];
  // A wave at a time, which asks no more of a provider than the bake itself will.
  for (const wave of draft.spec.waves.keys()) {
    const rows = planned
      .filter(({ row }) => row.wave === wave)
      .map(async ({ row, members, trouble }) => ({
        ...row,
        releases: Object.fromEntries(members.map(({ member, outline }) => [member.name, outline])),
        ...(trouble ? { trouble } : { trials: await tryRow(ports, draft, row, members) }),
      }));
    clusters.push(...(await Promise.all(rows)));
  }
  const closed = closure(draft.spec.windows, ports.now());
  return { clusters, warnings: closed ? [closed.why] : [] };
}

async function tryRow(ports: Ports, draft: Draft, row: RowRef, members: readonly PlannedMember[]): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const { member, subject } of members) {
    for (const { metric, path, ...outcome } of await tryQueries(ports, subject))
      trials.push({
        ...outcome,
        metric: `${member.name}: ${metric}`,
        path: ["spec", "releases", member.index, ...path],
      });
  }
  return [...trials, ...(await tryBake(ports, ports.clusters.get(row.cluster), draft, row.wave))];
}

async function planRow(ports: Ports, cluster: Cluster, draft: Draft, row: RowRef): Promise<PlannedRow> {
  const members: PlannedMember[] = [];
  for (const member of membersIn(draft, row)) {
    try {
      members.push(await planMember(ports, cluster, member));
    } catch (error) {
      if (!isPermanent(error)) return { row, members, trouble: messageOf(error) };
      const refusal = error instanceof BadInput ? error : new BadInput(messageOf(error));
      throw aboutMember(refusal, describeRow(draft.spec, row), member);
    }
  }
  return { row, members };
}

async function planMember(ports: Ports, cluster: Cluster, member: Member): Promise<PlannedMember> {
  const { namespace, name, spec } = member;
  const { proposal, preflight, valid } = await retryOnConflict(() =>
    checkProposal(ports, cluster, namespace, name, spec),
  );
  const { changes, steps, warnings } = plan(proposal, preflight, await readRoom(cluster, namespace), ports.now());
  // The last step is the barrier, which is the Campaign's own.
  const outline = { changes, steps: steps.slice(0, -1), warnings };
  return { member, outline, subject: { cluster, release: proposal, claim: valid.claim } };
}
