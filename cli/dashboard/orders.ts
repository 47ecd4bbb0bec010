import * as z from "zod";
import { SECOND } from "../../shared/contract/duration.ts";
import { choice, dnsLabel, fields, flag, integer, objectName, text } from "../../shared/contract/fields.ts";
import { MAX_STEPS } from "../../shared/contract/limits.ts";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput, badField } from "../../shared/contract/problems.ts";
import { suggest } from "../../shared/contract/suggest.ts";
import { neverExpires } from "../../shared/core/release/commands/timing.ts";
import { pollUntil } from "../commands/follow/waiting.ts";
import { glance, lookFor, type Sight } from "../commands/send/outcomes.ts";
import { previewRollback } from "../commands/send/rollback-preview.ts";
import { issue, send } from "../commands/send/sending.ts";
import { explain } from "../exit.ts";
import type { Session } from "../session.ts";
import type { Order, Outcome } from "./api.ts";
import { directly, type Issued } from "./directly.ts";
import type { Source } from "./sources.ts";

const order = fields({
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

const VERDICT_WAIT = 15 * SECOND;

/** An abort or a pause waits no longer than this for a cluster to say that its Release exists. */
const ABORT_GLANCE = 300;

/** Sends a page's order to the queue or, without one, carries it out. Throws BadInput for one that is malformed. */
export async function takeOrder(
  session: Session,
  sources: readonly Source[],
  queueUrl: string | undefined,
  input: unknown,
): Promise<Outcome> {
  const { cluster, reason, dryRun, ...rest }: Order = parse(order, input);
  const source = sources.find(({ name }) => name === cluster);
  if (!source) {
    const names = sources.map(({ name }) => name);
    throw badField("cluster", `"${cluster}" is not on this dashboard; ${suggest(cluster, names)}`);
  }
  const command = issue(session, { ...rest, cluster: source.cluster }, { reason }) as Issued;
  if (dryRun) {
    if (command.action !== "ROLLBACK") throw badField("dryRun", "goes with ROLLBACK only");
    return previewRollback((name) => session.inspector(name, queueUrl), command);
  }
  const look = (): Promise<Sight> => lookFor(source.inspector, command);
  // The queue would keep a command for something that is missing, and apply it to the next of that name.
  const seen = await (neverExpires(command.action) ? glance(look, ABORT_GLANCE) : look());
  if (seen && !seen.object) throw new BadInput(`there is no ${rest.kind} ${rest.namespace}/${rest.name}`);
  if (!queueUrl) return directly(session, command);
  await send(session, queueUrl, command);
  return awaitVerdict(session, source, command);
}

async function awaitVerdict({ terminal }: Session, { inspector }: Source, command: Issued): Promise<Outcome> {
  const look = async (): Promise<Outcome | undefined> => {
    const { entry } = await lookFor(inspector, command);
    return entry && { result: entry.result, detail: entry.detail };
  };
  const meanwhile = "Is an engine running? The verdict will be in the history, or else in: baton dlq list";
  return pollUntil(terminal, { timeout: VERDICT_WAIT, interval: 250, meanwhile }, look).catch((error) => ({
    result: "sent",
    detail: explain(error).message,
  }));
}
