import type { Cell, ClusterStatus } from "../../contract/campaign-status.ts";
import { BadInput } from "../../contract/problems.ts";
import type { CampaignCommand, Received } from "../../contract/requests.ts";
import { isDeleting } from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import { pauseCondition } from "../model/pauses.ts";
import { isFinal } from "../model/release.ts";
import {
  commandEntry,
  commandedBy,
  endsWait,
  issuedAfter,
  noteResume,
  order,
  outranked,
  retries,
  unpause,
  withSeen,
} from "../release/commands/orders.ts";
import { beganBefore, checkTiming, later } from "../release/commands/timing.ts";
import type { CommandResult } from "../release/commands/verdict.ts";
import { settleInconclusive } from "./bake.ts";
import { type Campaign, has, IN_FLIGHT, mapClusters, withHistoryEntry } from "./campaign.ts";
import { awaitsApproval } from "./pauses.ts";
import { beginStop, retry } from "./transitions.ts";

type Command = Received<CampaignCommand>;

export type Ruling = Pick<CommandResult, "result" | "detail"> & { readonly campaign: Campaign };

const ruling =
  (result: Ruling["result"]) =>
  (campaign: Campaign, detail?: string): Ruling => ({ result, detail, campaign });
const applied = ruling("applied");
const ignored = ruling("ignored");
const refused = ruling("refused");

/** Judges a command that has not been seen before, and writes it into the history. */
export function controlCampaign(campaign: Campaign, command: Command, now: Instant): Ruling {
  const verdict = judge(campaign, command, now);
  const recorded = withHistoryEntry(verdict.campaign, commandEntry(command, verdict, now));
  return { ...verdict, campaign: withSeen(recorded, command, verdict) };
}

function judge(campaign: Campaign, command: Command, now: Instant): Ruling {
  try {
    checkTiming(command, now);
  } catch (error) {
    if (error instanceof BadInput) return refused(campaign, error.message);
    throw error;
  }
  const judges = { PAUSE: pause, RESUME: resume, PROMOTE: promote, ABORT: abort, ROLLBACK: rollBack };
  return judges[command.action](campaign, command, now);
}

function pause(campaign: Campaign, command: Command): Ruling {
  const { ending, orders, phase } = campaign.status;
  if (outranked(campaign, command)) return ignored(campaign, "a newer RESUME outranks it");
  if (ending && ending.phase !== "Aborted") return ignored(campaign, `the Campaign is ${phase}`);
  const paused = order(campaign, { setPaused: true, pauseIssuedAt: later(orders.pauseIssuedAt, command.issuedAt) });
  return applied(paused, ending && "it will hold if it is retried");
}

function resume(current: Campaign, command: Command, now: Instant): Ruling {
  const { ending, phase } = current.status;
  if (ending && ending.phase !== "Aborted") return ignored(current, `the Campaign is ${phase}`);
  const noted = noteResume(current, command);
  const inconclusive = pauseCondition(noted, "InconclusiveAnalysis");
  const remeasured =
    inconclusive && beganBefore(inconclusive.startTime, command) ? settleInconclusive(noted, "reopen", now) : noted;
  const campaign = unpause(remeasured, command, current.status.orders);
  if (!ending) return campaign === noted ? ignored(noted, "no pause that it could end had begun") : applied(campaign);
  if (!retries(command, current.status.orders, ending)) return ignored(campaign, "the abort is newer");
  if (isDeleting(campaign)) return refused(current, "the Campaign is being deleted");
  if (isFinal(campaign)) return applied(retry(campaign, now));
  return applied(order(campaign, { retry: true }), "it is retried once the abort has finished");
}

function promote(campaign: Campaign, command: Command, now: Instant): Ruling {
  const { stage, stageSince, step, orders, phase, ending } = campaign.status;
  if (ending?.phase === "Succeeded") return ignored(campaign, `the Campaign is ${phase} already`);
  if (ending) return refused(campaign, `the Campaign is ${phase}, and an abort wins; RESUME retries it`);
  if (!issuedAfter(command, orders.abortIssuedAt)) return ignored(campaign, "it was meant for an earlier attempt");
  if (command.step !== undefined && command.step !== step) {
    return ignored(campaign, `it is for step ${command.step}, and the Campaign is at ${step ?? "none yet"}`);
  }
  if (command.full) return applied(order(campaign, { full: true }), "no approval or bake will hold it");
  const baking = stage === "bake" && orders.pass !== step;
  if (!baking && !awaitsApproval(campaign)) return ignored(campaign, "no approval or bake holds");
  if (!endsWait(command, orders, stageSince)) return ignored(campaign, "this pause began after it was issued");
  const promoted = order(campaign, { promoteIssuedAt: command.issuedAt });
  const inconclusive = pauseCondition(campaign, "InconclusiveAnalysis");
  // An inconclusive metric is all that it waives: the others are still measured, and the bake still holds.
  if (inconclusive && beganBefore(inconclusive.startTime, command))
    return applied(settleInconclusive(promoted, "waive", now));
  return applied(order(promoted, { pass: step }));
}

function noteAbort(campaign: Campaign, { issuedAt }: Command): Campaign {
  return order(campaign, { abortIssuedAt: later(campaign.status.orders.abortIssuedAt, issuedAt) });
}

function abort(campaign: Campaign, command: Command, now: Instant): Ruling {
  const { phase, orders, ending } = campaign.status;
  const name = `campaign/${campaign.metadata.name}`;
  if (phase === "Succeeded")
    return refused(campaign, `${name} has succeeded; to go back, send ROLLBACK (baton rollback ${name})`);
  if (outranked(campaign, command)) return ignored(campaign, "a newer RESUME outranks it");
  const noted = noteAbort(campaign, command);
  if (orders.retry) return applied(order(noted, { retry: undefined }), "it will not be retried");
  if (ending) return ignored(noted, `the Campaign is ${phase} already`);
  return applied(beginStop(noted, { phase: "Aborted", reason: commandedBy("Aborted", command), commanded: true }, now));
}

/** Stops the Campaign if it has not stopped, and returns all that it has released. */
function rollBack(current: Campaign, command: Command, now: Instant): Ruling {
  if (outranked(current, command)) return ignored(current, "a newer RESUME outranks it");
  const insists = command.force === true && !current.status.ending?.force;
  const campaign = insists ? mapClusters(current, takeUpLeft) : current;
  const { ending, clusters, phase, orders } = campaign.status;
  const returnable = clusters.some((site) => has(site, ["succeeded", "undoing", ...IN_FLIGHT]));
  if (ending?.undo && !orders.retry && !(insists && returnable))
    return ignored(noteAbort(campaign, command), "it has been told to go back already");
  if (ending && !returnable) {
    return refused(campaign, `the Campaign (${phase}) has replaced nothing, so there is nothing to go back to`);
  }
  const noted = order(noteAbort(campaign, command), { retry: undefined });
  const reason = commandedBy("Rolled back", command);
  const force = command.force || undefined;
  return applied(beginStop(noted, { phase: "Aborted", reason, commanded: true, undo: true, force }, now));
}

/** Lets a forced rollback try the targets that an earlier one left alone. */
function takeUpLeft(site: ClusterStatus): ClusterStatus {
  const cells = site.cells.map(
    (cell): Cell =>
      cell.state === "left" && cell.why !== "releaseGone" ? { state: "succeeded", release: cell.release } : cell,
  );
  return { ...site, cells };
}
