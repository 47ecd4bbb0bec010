// What the commands do when they are given a Campaign.

import { BadInput } from "../../shared/contract/problems.ts";
import type { CampaignCommand, CampaignStart, Received } from "../../shared/contract/requests.ts";
import { type Campaign, has } from "../../shared/core/campaign/campaign.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { isAborting, isFinal } from "../../shared/core/model/release.ts";
import { NotThereYet } from "../../shared/engine/requests/receipt.ts";
import { EXIT, type ExitCode, exitCodeOf, notInEffect, Stop } from "../exit.ts";
import { findCampaign } from "../input/subject.ts";
import { campaignPlanView, campaignTimeline, campaignView } from "../output/campaign.ts";
import { type Format, printData } from "../output/data.ts";
import { painter, show } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import { followCampaign, report } from "./follow/following.ts";
import { runCampaign } from "./run/campaign.ts";
import { checkReceipt } from "./send/outcomes.ts";

interface Options {
  readonly output?: Format;
  readonly timeout?: number;
  readonly watch?: boolean;
  readonly wait?: boolean;
}

export async function planCampaign(
  session: Session,
  { namespace, name, spec }: CampaignStart,
  { output }: Options,
): Promise<ExitCode> {
  const { stdout, env } = session.terminal;
  const plan = await session.inspector().planCampaign(namespace, name, spec);
  if (output) printData(stdout, output, plan);
  else show(stdout, campaignPlanView({ metadata: { namespace, name }, spec }, plan, painter(stdout, env)));
  const unchecked = plan.clusters.filter(({ trouble }) => trouble).map(({ cluster }) => cluster);
  if (unchecked.length > 0) throw new Stop(EXIT.couldNotAct, `could not check ${unchecked.join(", ")}`);
  const failed = plan.clusters.flatMap(({ cluster, trials = [] }) =>
    trials
      .filter(({ result }) => result === "error")
      .map(({ path, detail }) => ({ path, message: `in cluster ${cluster}: ${detail}` })),
  );
  if (failed.length > 0) throw new BadInput(failed);
  return EXIT.done;
}

export async function startCampaignHere(
  session: Session,
  request: Received<CampaignStart>,
  { timeout, output }: Options,
): Promise<ExitCode> {
  // Checked before it exists, so that a mistake leaves nothing in the cluster and its name free.
  await session.inspector().checkCampaign(request.namespace, request.name, request.spec);
  return reportWithGrid(session, await runCampaign(session, request, { timeout }), output);
}

/** A terminal has had the grid all along. A log gets it once, at the end. */
function reportWithGrid({ terminal }: Session, campaign: Campaign, output?: Format): ExitCode {
  const { stderr, env } = terminal;
  if (!stderr.isTTY) show(stderr, campaignView(campaign, painter(stderr, env)));
  return report(terminal, campaign, output);
}

/** No engine may be running, so the command is seen through from here. */
export async function commandCampaignHere(
  session: Session,
  request: Received<CampaignCommand>,
  options: Options,
): Promise<ExitCode> {
  const { action, namespace, name } = request;
  const inspector = session.inspector();
  const began = Date.now();
  const turnsBack = action === "ABORT" || action === "ROLLBACK";
  const toTheEnd = options.wait || turnsBack;
  const isAtRest = ({ status }: Campaign): boolean =>
    instant(status.lastObservedAt) >= began && instant(status.baton.dueAt) > Date.now();
  const campaign = await runCampaign(session, request, {
    timeout: options.timeout,
    waits: toTheEnd,
    until(seen) {
      if (turnsBack && !seen.status.ending) throw notInEffect(action, `Campaign ${name}`);
      return toTheEnd ? isFinal(seen) : isAtRest(seen);
    },
    onReceipt: async (receipt) => void (await checkReceipt(session, request, receipt)),
  }).catch(async (error) => {
    if (error instanceof NotThereYet) await findCampaign(inspector, namespace, name);
    throw error;
  });
  if (!isFinal(campaign)) return EXIT.done;
  const code = report(session.terminal, campaign);
  if (action === "ROLLBACK")
    return campaign.status.clusters.some((site) => has(site, ["left"])) ? EXIT.couldNotAct : EXIT.done;
  return action === "ABORT" || (action === "PAUSE" && isAborting(campaign)) ? EXIT.done : code;
}

export async function campaignStatus(
  session: Session,
  name: string,
  { watch, timeout, output }: Options,
): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const inspector = session.inspector();
  const found = await findCampaign(inspector, namespace, name);
  const stream = output ? terminal.stderr : terminal.stdout;
  const following = { name, timeout, stream, meanwhile: `Campaign ${name} goes on.` };
  const campaign = watch
    ? await followCampaign(terminal, { ...following, read: () => inspector.campaign(namespace, name) })
    : found;
  if (output) printData(terminal.stdout, output, campaign);
  else if (!watch || !stream.isTTY) show(stream, campaignView(campaign, painter(stream, terminal.env)));
  return watch ? exitCodeOf(campaign.status) : EXIT.done;
}

export async function waitForCampaign(
  session: Session,
  name: string,
  { timeout, output }: Options,
  inspector = session.inspector(),
): Promise<ExitCode> {
  const following = { name, timeout, meanwhile: `Campaign ${name} has no verdict yet.` };
  const campaign = await followCampaign(session.terminal, {
    ...following,
    read: () => inspector.campaign(session.namespace, name),
  });
  return reportWithGrid(session, campaign, output);
}

export async function campaignHistory(session: Session, name: string, { output }: Options): Promise<ExitCode> {
  const { stdout, env } = session.terminal;
  const campaign = await findCampaign(session.inspector(), session.namespace, name);
  const { phase, replaced, history } = campaign.status;
  if (output) printData(stdout, output, [{ name, phase, replaced, history }]);
  else show(stdout, campaignTimeline(campaign, painter(stdout, env)));
  return EXIT.done;
}
