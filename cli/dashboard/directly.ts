import { MINUTE } from "../../shared/contract/duration.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { CampaignCommand, Received, ReleaseCommand } from "../../shared/contract/requests.ts";
import type { Campaign } from "../../shared/core/campaign/campaign.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { withDefaultStatus } from "../../shared/core/model/origin.ts";
import { isAborting, isFinal } from "../../shared/core/model/release.ts";
import { rollbackName } from "../../shared/core/release/commands/rollback.ts";
import type { Receipt } from "../../shared/engine/requests/receipt.ts";
import { handleRequest } from "../../shared/engine/requests/requests.ts";
import { hopDirectly } from "../../shared/hosts/direct/direct.ts";
import { pollUntil } from "../commands/follow/waiting.ts";
import { runCampaign } from "../commands/run/campaign.ts";
import { isIdleSince, isUndo } from "../commands/send/direct-command.ts";
import { explain } from "../exit.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import type { Outcome } from "./api.ts";

export type Issued = Received<ReleaseCommand | CampaignCommand> & { readonly name: string };

type Carry = (session: Session, command: Issued, onReceipt: (receipt: Receipt) => void) => Promise<unknown>;

const LONGEST_CLEAN_UP = 60 * MINUTE;

/**
 * Gives the verdict as soon as there is one, and goes on behind it, since no engine may be running. The way back is
 * taken to its end. The way forward is taken only to its next wait, as this machine may lack the providers.
 */
export function directly(session: Session, command: Issued): Promise<Outcome> {
  const carry = command.kind === "Campaign" ? carryCampaign : carryRelease;
  return new Promise((resolve, reject) => {
    carry(session, command, ({ result, detail }) => resolve({ result, detail })).catch((error) => {
      say(session.terminal.stderr, `${command.action} of ${command.name}: ${explain(error).message}`);
      if (error instanceof BadInput) resolve({ result: "refused", detail: error.message });
      else reject(error);
    });
  });
}

const carryRelease: Carry = async ({ terminal, ports }, command, onReceipt) => {
  onReceipt(await handleRequest(ports, command));
  const { action, namespace, id } = command;
  const cluster = ports.clusters.get(command.cluster);
  const commanded = await hopDirectly(ports, cluster, namespace, command.name, (why) => say(terminal.stderr, why));
  if (!commanded || !isUndo(command)) return;
  const name = action === "ROLLBACK" ? rollbackName(commanded, id) : command.name;
  const patience = { timeout: LONGEST_CLEAN_UP, meanwhile: "It is recorded, and an engine will go on from here." };
  await pollUntil(terminal, patience, async () => {
    const release = await hopDirectly(ports, cluster, namespace, name);
    return !release || isFinal(release) || (action === "ABORT" && !isAborting(withDefaultStatus(release))) || undefined;
  });
};

const carryCampaign: Carry = (session, command, onReceipt) => {
  const isRetried = ({ status }: Campaign): boolean => !status.ending;
  const until = isUndo(command) ? isRetried : (seen: Campaign) => isIdleSince(instant(command.issuedAt), seen);
  return runCampaign(session, command, { timeout: LONGEST_CLEAN_UP, until, onReceipt });
};
