import { BadInput, type Problem } from "../../shared/contract/problems.ts";
import type { CampaignStart, Received, StartRequest } from "../../shared/contract/requests.ts";
import type { Plan, Trial } from "../../shared/core/release/plan/plan.ts";
import type { ResultOptions } from "../command.ts";
import { EXIT, type ExitCode, Stop } from "../exit.ts";
import { within } from "../input/documents.ts";
import type { PolicyItem } from "../input/release-file.ts";
import { campaignPlanView } from "../output/campaign.ts";
import { type Format, printResult } from "../output/data.ts";
import { planView } from "../output/plan.ts";
import type { Session } from "../session.ts";
import { runBatch } from "./batch.ts";

export type Start = (Received<StartRequest> & { readonly name: string }) | Received<CampaignStart>;

export async function plan(session: Session, request: Start, { output }: ResultOptions): Promise<ExitCode> {
  if (request.kind === "Campaign") return planCampaign(session, request, output);
  return showPlan(session, await session.inspector().plan(request.namespace, request.name, request.spec), output);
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
  return showPlan(session, plan, output, policy.title);
}

function showPlan({ terminal }: Session, plan: Plan, output?: Format, title?: string): ExitCode {
  printResult(terminal, plan, (paint) => planView(plan, paint, title), output);
  return doneUnless(failedQueries(plan.trials));
}

async function planCampaign(session: Session, request: CampaignStart, output?: Format): Promise<ExitCode> {
  const { namespace, name, spec } = request;
  const plan = await session.inspector().planCampaign(namespace, name, spec);
  const draft = { metadata: { namespace, name }, spec };
  printResult(session.terminal, plan, (paint) => campaignPlanView(draft, plan, paint), output);
  const unchecked = plan.clusters.filter(({ trouble }) => trouble).map(({ cluster }) => cluster);
  if (unchecked.length > 0) throw new Stop(EXIT.couldNotAct, `could not check ${unchecked.join(", ")}`);
  const problems = plan.clusters.flatMap(({ cluster, trials = [] }) =>
    failedQueries(trials, `in cluster ${cluster}: `),
  );
  return doneUnless(problems);
}

function doneUnless(problems: readonly Problem[]): ExitCode {
  if (problems.length > 0) throw new BadInput(problems);
  return EXIT.done;
}

function failedQueries(trials: readonly Trial[], where = ""): Problem[] {
  return trials
    .filter(({ result }) => result === "error")
    .map(({ path, detail }) => ({ path, message: where + detail }));
}
