// Whether what a command asked for holds, which is what its exit code says.

import type { CommandEntry } from "../../../contract/history.ts";
import type { CampaignCommand, Received, ReleaseCommand, RolloutCommand } from "../../../contract/requests.ts";
import { instant } from "../../kubernetes/time.ts";
import { isPausedByUser } from "../../model/pauses.ts";
import { isAborting, isPromoting, type Reconciled } from "../../model/release.ts";
import type { Rollout } from "./rollout.ts";

type Command = Pick<ReleaseCommand | CampaignCommand, "action" | "step" | "full">;

/** `result` is that of the command's first delivery, and `object` the Release or Campaign as it is now. */
export function isInEffect(command: Command, result: CommandEntry["result"], object: Reconciled): boolean {
  const { phase, orders, ending, step } = object.status;
  const stopped = isAborting(object) && !orders.retry;
  if (result === "refused") return false;
  switch (command.action) {
    case "ABORT":
      return stopped;
    case "PAUSE":
      // A promotion that has begun does not pause.
      return stopped || (isPausedByUser(object) && !isPromoting(object) && ending?.phase !== "Succeeded");
    case "RESUME":
      if (stopped) return false;
      return result === "applied" ? !isPausedByUser(object) || phase === "Succeeded" : phase !== "Paused";
    case "PROMOTE": {
      if (isAborting(object)) return false;
      const passed = step !== undefined && orders.pass === step && (command.step ?? step) === step && !command.full;
      return result === "applied" || passed || isPromoting(object) || ending !== undefined;
    }
    case "ROLLBACK":
      // A Release's rollback is a Release of its own, whose verdict is the command's.
      return object.kind !== "Campaign" || (stopped && Boolean((ending as { undo?: boolean }).undo));
  }
}

export function isInEffectOnRollout(command: Received<RolloutCommand>, { spec, status }: Rollout): boolean {
  const { action } = command;
  const waits = status?.pauseConditions?.some(({ startTime }) => instant(startTime) <= instant(command.issuedAt));
  if (action === "RESUME") return !spec?.paused && !status?.abort && !waits;
  return status?.abort === true || (action === "PAUSE" && spec?.paused === true);
}
