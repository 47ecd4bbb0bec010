import type { Cell, ClusterStatus } from "../../contract/campaign-status.ts";
import type { CampaignCommand, Received } from "../../contract/requests.ts";
import type { Instant } from "../kubernetes/time.ts";
import { suggested } from "../model/suggestions.ts";
import {
  commandedBy,
  endWait,
  misplacedPromote,
  outranked,
  pause,
  recordAbort,
  recordCommand,
  resume,
  withOrders,
} from "../release/commands/orders.ts";
import { applied, type CommandResult, ignored, refused } from "../release/commands/result.ts";
import { settleInconclusive } from "./bake.ts";
import { type Campaign, has, IN_FLIGHT, mapClusters, withHistoryEntry } from "./campaign.ts";
import { awaitsApproval } from "./pauses.ts";
import { beginStop, retry } from "./transitions.ts";

type Command = Received<CampaignCommand>;
type Result = CommandResult<Campaign>;

/** Decides on a command that has not been seen before. */
export function controlCampaign(campaign: Campaign, command: Command, now: Instant): Result {
  return recordCommand(campaign, command, now, withHistoryEntry, () => {
    switch (command.action) {
      case "PAUSE":
        return pause(campaign, command);
      case "RESUME":
        return resume(campaign, command, {
          remeasure: (each) => settleInconclusive(each, "reopen", now),
          retry: (each) => retry(each, now),
        });
      case "PROMOTE":
        return misplacedPromote(campaign, command) ?? promote(campaign, command, now);
      case "ABORT":
        return abort(campaign, command, now);
      case "ROLLBACK":
        return rollBack(campaign, command, now);
    }
  });
}

function promote(campaign: Campaign, command: Command, now: Instant): Result {
  const { stage, stageSince, step, orders } = campaign.status;
  if (command.full) return applied(withOrders(campaign, { full: true }), "no approval or bake will hold it");
  const baking = stage === "bake" && orders.pass !== step;
  if (!baking && !awaitsApproval(campaign)) return ignored(campaign, "no approval or bake holds");
  return endWait(campaign, command, stageSince, (each) => settleInconclusive(each, "waive", now));
}

function abort(campaign: Campaign, command: Command, now: Instant): Result {
  const { phase, orders, ending } = campaign.status;
  const name = `campaign/${campaign.metadata.name}`;
  if (phase === "Succeeded")
    return refused(campaign, `${name} has succeeded; to go back, send ROLLBACK (${suggested("rollback", campaign)})`);
  if (outranked(campaign, command)) return ignored(campaign, "a newer RESUME outranks it");
  const noted = recordAbort(campaign, command);
  if (orders.retry) return applied(withOrders(noted, { retry: undefined }), "it will not be retried");
  if (ending) return ignored(noted, `the Campaign is ${phase} already`);
  return applied(beginStop(noted, { phase: "Aborted", reason: commandedBy("Aborted", command), commanded: true }, now));
}

/** Stops the Campaign if it has not stopped, and returns all that it has released. */
function rollBack(current: Campaign, command: Command, now: Instant): Result {
  if (outranked(current, command)) return ignored(current, "a newer RESUME outranks it");
  const insists = command.force === true && !current.status.ending?.force;
  const campaign = insists ? mapClusters(current, retryLeftCells) : current;
  const { ending, clusters, phase, orders } = campaign.status;
  const returnable = clusters.some((row) => has(row, ["succeeded", "undoing", ...IN_FLIGHT]));
  if (ending?.undo && !orders.retry && !(insists && returnable))
    return ignored(recordAbort(campaign, command), "it has been told to go back already");
  if (ending && !returnable) {
    return refused(campaign, `the Campaign (${phase}) has replaced nothing, so there is nothing to go back to`);
  }
  const noted = withOrders(recordAbort(campaign, command), { retry: undefined });
  const reason = commandedBy("Rolled back", command);
  const force = command.force || undefined;
  return applied(beginStop(noted, { phase: "Aborted", reason, commanded: true, undo: true, force }, now));
}

/** Lets a forced rollback try the targets that an earlier one left alone. */
function retryLeftCells(row: ClusterStatus): ClusterStatus {
  const cells = row.cells.map(
    (cell): Cell =>
      cell.state === "left" && cell.why !== "releaseGone" ? { state: "succeeded", release: cell.release } : cell,
  );
  return { ...row, cells };
}
