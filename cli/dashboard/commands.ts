import * as z from "zod";
import { SECOND } from "../../shared/contract/duration.ts";
import { choice, dnsLabel, fields, flag, integer, objectName, text } from "../../shared/contract/fields.ts";
import { MAX_STEPS } from "../../shared/contract/limits.ts";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput, badField } from "../../shared/contract/problems.ts";
import { suggest } from "../../shared/contract/suggest.ts";
import { neverExpires } from "../../shared/core/release/commands/timing.ts";
import { pollUntil } from "../commands/follow/poll.ts";
import { type CommandState, readCommandState, tryRead } from "../commands/send/outcomes.ts";
import { previewRollback } from "../commands/send/rollback-preview.ts";
import { issue, send } from "../commands/send/sending.ts";
import { explain } from "../exit.ts";
import type { Session } from "../session.ts";
import type { CommandRequest, Outcome } from "./api.ts";
import type { DashboardCluster } from "./clusters.ts";
import { applyDirectly, type Issued } from "./direct-command.ts";

const commandRequest = fields({
  kind: choice(["Release", "Campaign"]),
  cluster: text(253),
  namespace: dnsLabel,
  name: objectName,
  action: choice(["PAUSE", "RESUME", "PROMOTE", "ABORT", "ROLLBACK"]),
  full: flag.optional(),
  step: integer(0, MAX_STEPS).optional(),
  force: flag.optional(),
  dryRun: flag.optional(),
  reason: z.string().optional(),
});

const RESULT_TIMEOUT = 15 * SECOND;

/** An abort or a pause waits no longer than this for a cluster to say that its Release exists. */
const ABORT_READ_TIMEOUT = 300;

/** Sends a page's command to the queue or, without one, applies it directly. Throws BadInput for one that is malformed. */
export async function submitCommand(
  session: Session,
  clusters: readonly DashboardCluster[],
  queueUrl: string | undefined,
  input: unknown,
): Promise<Outcome> {
  const { cluster, reason, dryRun, ...rest }: CommandRequest = parse(commandRequest, input);
  const connection = clusters.find(({ name }) => name === cluster);
  if (!connection) {
    const names = clusters.map(({ name }) => name);
    throw badField("cluster", `"${cluster}" is not on this dashboard; ${suggest(cluster, names)}`);
  }
  const command = issue(session, { ...rest, cluster: connection.cluster }, { reason }) as Issued;
  if (dryRun) {
    if (command.action !== "ROLLBACK") throw badField("dryRun", "goes with ROLLBACK only");
    return previewRollback((name) => session.inspector(name, queueUrl), command);
  }
  const read = (): Promise<CommandState> => readCommandState(connection.inspector, command);
  // The queue would keep a command for something that is missing, and apply it to the next of that name.
  const seen = await (neverExpires(command.action) ? tryRead(read, ABORT_READ_TIMEOUT) : read());
  if (seen && !seen.object) throw new BadInput(`there is no ${rest.kind} ${rest.namespace}/${rest.name}`);
  if (!queueUrl) return applyDirectly(session, command);
  await send(session, queueUrl, command);
  return awaitResult(session, connection, command);
}

async function awaitResult({ terminal }: Session, { inspector }: DashboardCluster, command: Issued): Promise<Outcome> {
  const read = async (): Promise<Outcome | undefined> => {
    const { entry } = await readCommandState(inspector, command);
    return entry && { result: entry.result, detail: entry.detail };
  };
  const hint = "Is an engine running? The verdict will be in the history, or else in: baton dlq list";
  return pollUntil(terminal, { timeout: RESULT_TIMEOUT, interval: 250, hint }, read).catch((error) => ({
    result: "sent",
    detail: explain(error).message,
  }));
}
