import { BadInput, type Problem } from "../../shared/contract/problems.ts";
import type { CampaignStart, Received, StartRequest } from "../../shared/contract/requests.ts";
import type { Trial } from "../../shared/core/release/plan/plan.ts";
import type { ResultOptions } from "../command.ts";
import { EXIT, type ExitCode, Stop } from "../exit.ts";
import { within } from "../input/documents.ts";
import type { PolicyItem } from "../input/release-file.ts";
import { campaignPlanView } from "../output/campaign.ts";
import { type Format, printResult } from "../output/data.ts";
import { planView } from "../output/plan.ts";
import type { Session } from "../session.ts";
import { runBatch } from "./batch.ts";

type ReleaseStart = Received<StartRequest> & { readonly name: string };
export type Start = ReleaseStart | Received<CampaignStart>;

export async function plan(session: Session, request: Start, { output }: ResultOptions): Promise<ExitCode> {
  const problems = await (request.kind === "Campaign"
    ? planCampaign(session, request, output)
    : planRelease(session, request, output));
  if (problems.length > 0) throw new BadInput(problems);
  return EXIT.done;
}

export function planPolicies(
  session: Session,
  policies: readonly PolicyItem[],
  options: ResultOptions,
): Promise<ExitCode> {
  const [only, second] = policies;
  if (only && !second) return within(only.input, () => planPolicy(session, only, options));
  return runBatch(session, policies, { ...options, keepGoing: true }, planPolicy);
}

async function planPolicy(session: Session, policy: PolicyItem, { output }: ResultOptions): Promise<ExitCode> {
  const plan = await session.inspector().planPolicy(policy.namespace, policy.name, policy.spec, policy.templates);
  printResult(session.terminal, plan, (paint) => planView(plan, paint, policy.title), output);
  const problems = failedQueries(plan.trials);
  if (problems.length > 0) throw new BadInput(problems);
  return EXIT.done;
}

async function planRelease(
  session: Session,
  { namespace, name, spec }: ReleaseStart,
  output?: Format,
): Promise<Problem[]> {
  const plan = await session.inspector().plan(namespace, name, spec);
  printResult(session.terminal, plan, (paint) => planView(plan, paint), output);
  return failedQueries(plan.trials);
}

async function planCampaign(session: Session, request: CampaignStart, output?: Format): Promise<Problem[]> {
  const { namespace, name, spec } = request;
  const plan = await session.inspector().planCampaign(namespace, name, spec);
  const draft = { metadata: { namespace, name }, spec };
  printResult(session.terminal, plan, (paint) => campaignPlanView(draft, plan, paint), output);
  const unchecked = plan.clusters.filter(({ trouble }) => trouble).map(({ cluster }) => cluster);
  if (unchecked.length > 0) throw new Stop(EXIT.couldNotAct, `could not check ${unchecked.join(", ")}`);
  return plan.clusters.flatMap(({ cluster, trials = [] }) => failedQueries(trials, `in cluster ${cluster}: `));
}

function failedQueries(trials: readonly Trial[], where = ""): Problem[] {
  return trials
    .filter(({ result }) => result === "error")
    .map(({ path, detail }) => ({ path, message: where + detail }));
}
