// Commands given with no queue, or with --direct. No engine may be running, so this process takes the hops that give them effect.

import { SECOND } from "../../../shared/contract/duration.ts";
import type { CampaignCommand, Received, RolloutCommand } from "../../../shared/contract/requests.ts";
import { type Campaign, has } from "../../../shared/core/campaign/campaign.ts";
import { type Instant, instant } from "../../../shared/core/kubernetes/time.ts";
import { isAborting, isFinal, type Release } from "../../../shared/core/model/release.ts";
import { drainTime } from "../../../shared/core/model/settings.ts";
import { isInEffectOnRollout } from "../../../shared/core/release/commands/effect.ts";
import { rollbackName } from "../../../shared/core/release/commands/rollback.ts";
import { isRollback } from "../../../shared/core/release/commands/rollback-plan.ts";
import { checkedRelease } from "../../../shared/engine/inspect/replacements.ts";
import { NotThereYet } from "../../../shared/engine/requests/receipt.ts";
import { handleRequest } from "../../../shared/engine/requests/requests.ts";
import { hopDirectly } from "../../../shared/hosts/direct/direct.ts";
import { EXIT, type ExitCode, notInEffect } from "../../exit.ts";
import { findResource, type Subject } from "../../input/subject.ts";
import { say } from "../../output/terminal.ts";
import { isCampaign, type Resource } from "../../resource.ts";
import type { Session } from "../../session.ts";
import { follow, report } from "../follow/progress.ts";
import { runCampaign } from "../run/campaign.ts";
import { directNotifier } from "../run/events.ts";
import { type Command, checkReceipt, sayResult } from "./outcomes.ts";
import { readRollout } from "./queued-command.ts";

export interface DirectOptions {
  readonly wait?: boolean;
  readonly timeout?: number;
}

/** A direct abort waits out a drain this short and cleans up, rather than leave that to an engine. */
const SHORT_DRAIN = 10 * SECOND;

export async function applyCommand(
  session: Session,
  command: Command,
  subject: Subject,
  options: DirectOptions,
): Promise<ExitCode> {
  const { action, namespace } = command;
  const applying =
    command.kind === "Campaign"
      ? applyToCampaign(session, command, options)
      : applyToRelease(session, command, options);
  const object = await applying.catch(async (error) => {
    // The lookup's error suggests names that exist.
    if (error instanceof NotThereYet) await findResource(session.inspector(), namespace, subject);
    throw error;
  });
  if (!object || !isFinal(object)) return EXIT.done;
  const code = report(session.terminal, object);
  if (action === "ROLLBACK" && isCampaign(object))
    return object.status.clusters.some((clusterStatus) => has(clusterStatus, ["left"])) ? EXIT.couldNotAct : EXIT.done;
  return action === "ABORT" || (action === "PAUSE" && isAborting(object)) ? EXIT.done : code;
}

export async function applyRolloutCommand(session: Session, command: Received<RolloutCommand>): Promise<ExitCode> {
  const { result, detail, name } = await handleRequest(session.ports, command);
  sayResult(session, command, { result, detail, name });
  const rollout = result === "applied" ? undefined : await readRollout(session, command);
  if (rollout && !isInEffectOnRollout(command, rollout)) throw notInEffect(command.action, `Rollout ${name}`);
  return EXIT.done;
}

function applyToCampaign(
  session: Session,
  command: Received<CampaignCommand>,
  { wait, timeout }: DirectOptions,
): Promise<Campaign> {
  const began = Date.now();
  const toTheEnd = wait || isUndo(command);
  return runCampaign(session, command, {
    timeout,
    waits: toTheEnd,
    until(seen) {
      if (isUndo(command) && !seen.status.ending) throw notInEffect(command.action, `Campaign ${command.name}`);
      return !toTheEnd && isIdleSince(began, seen);
    },
    onReceipt: async (receipt) => void (await checkReceipt(session, command, receipt)),
  });
}

/** Gives the commanded Release or, for a ROLLBACK, the Release that undoes it, if there is one. */
async function applyToRelease(
  session: Session,
  command: Command,
  { wait, timeout }: DirectOptions,
): Promise<Release | undefined> {
  const { terminal, ports, namespace } = session;
  const { action, id } = command;
  const commanded = (await checkReceipt(session, command, await handleRequest(ports, command))) as Release;
  const name = action === "ROLLBACK" ? await rollbackToFollow(session, commanded, id) : commanded.metadata.name;
  if (!name) return undefined;
  const toTheEnd = wait || action === "ROLLBACK";
  let needsEngine = false;
  const onNeedsEngine = (why: string): void => {
    if (!needsEngine) say(terminal.stderr, why);
    needsEngine = true;
  };
  const cluster = ports.clusters.get();
  const notifier = directNotifier(session, cluster);
  const release = await follow(terminal, {
    kind: "Release",
    name,
    async read() {
      const stored = await hopDirectly(ports, cluster, namespace, name, onNeedsEngine);
      if (stored) notifier.flush(stored);
      return stored && checkedRelease(cluster.kube, stored, ports.now());
    },
    until: (seen) => !toTheEnd && (action === "ABORT" ? trafficIsBack(seen) : needsEngine || isIdle(seen)),
    timeout,
    interval: 100,
    hint: `The ${action} is recorded, and an engine will go on from here.`,
  });
  if (action === "ABORT" && !isFinal(release))
    say(terminal.stdout, "Traffic is back on stable. An engine will clean up; to do that from here, add --wait.");
  await notifier.finishTarget(namespace, release.spec.target);
  return release;
}

/** The rollback that this command started, or the one that had made it needless. */
async function rollbackToFollow(session: Session, commanded: Release, id: string): Promise<string | undefined> {
  const releases = await session.inspector().releases(session.namespace, commanded.spec.target);
  const own = releases.find(({ metadata }) => metadata.name === rollbackName(commanded, id));
  return (own ?? releases.find((each) => isRollback(each) && !isFinal(each) && !each.status?.ending?.commanded))
    ?.metadata.name;
}

function trafficIsBack(release: Release): boolean {
  return isAborting(release) && release.status.stage === "drain" && drainTime(release.spec) > SHORT_DRAIN;
}

export function isUndo({ action }: Command): boolean {
  return action === "ABORT" || action === "ROLLBACK";
}

/** Whether the resource's next hop is not due yet. */
function isIdle({ status }: Resource): boolean {
  return instant(status.baton.dueAt) > Date.now();
}

export function isIdleSince(time: Instant, campaign: Campaign): boolean {
  return instant(campaign.status.lastObservedAt) >= time && isIdle(campaign);
}
