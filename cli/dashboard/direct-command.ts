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
import { pollUntil } from "../commands/follow/poll.ts";
import { runCampaign } from "../commands/run/campaign.ts";
import { directNotifier } from "../commands/run/events.ts";
import { isIdleSince, isUndo } from "../commands/send/direct-command.ts";
import { explain } from "../exit.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import type { Outcome } from "./api.ts";

export type Issued = Received<ReleaseCommand | CampaignCommand> & { readonly name: string };

type Drive = (session: Session, command: Issued, onReceipt: (receipt: Receipt) => void) => Promise<unknown>;

const CLEAN_UP_TIMEOUT = 60 * MINUTE;

/**
 * Resolves with the command's result, and keeps reconciling in the background, since no engine may be running. An abort
 * or a rollback runs to its end. Other commands stop at the next wait, as this machine may lack the providers.
 */
export function applyDirectly(session: Session, command: Issued): Promise<Outcome> {
  const drive = command.kind === "Campaign" ? driveCampaign : driveRelease;
  return new Promise((resolve, reject) => {
    drive(session, command, ({ result, detail }) => resolve({ result, detail })).catch((error) => {
      say(session.terminal.stderr, `${command.action} of ${command.name}: ${explain(error).message}`);
      if (error instanceof BadInput) resolve({ result: "refused", detail: error.message });
      else reject(error);
    });
  });
}

const driveRelease: Drive = async (session, command, onReceipt) => {
  const { terminal, ports } = session;
  onReceipt(await handleRequest(ports, command));
  const { action, namespace, id } = command;
  const cluster = ports.clusters.get(command.cluster);
  const commanded = await hopDirectly(ports, cluster, namespace, command.name, (why) => say(terminal.stderr, why));
  if (!commanded) return;
  const sendEvents = (): Promise<void> =>
    directNotifier(session, cluster).finishTarget(namespace, commanded.spec.target);
  if (!isUndo(command)) return sendEvents();
  const name = action === "ROLLBACK" ? rollbackName(commanded, id) : command.name;
  const polling = { timeout: CLEAN_UP_TIMEOUT, hint: "It is recorded, and an engine will go on from here." };
  await pollUntil(terminal, polling, async () => {
    const release = await hopDirectly(ports, cluster, namespace, name);
    return !release || isFinal(release) || (action === "ABORT" && !isAborting(withDefaultStatus(release))) || undefined;
  });
  await sendEvents();
};

const driveCampaign: Drive = (session, command, onReceipt) => {
  const isRetried = ({ status }: Campaign): boolean => !status.ending;
  const until = isUndo(command) ? isRetried : (seen: Campaign) => isIdleSince(instant(command.issuedAt), seen);
  return runCampaign(session, command, { timeout: CLEAN_UP_TIMEOUT, until, onReceipt });
};
