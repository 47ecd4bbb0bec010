import { randomUUID } from "node:crypto";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { type Command, Option } from "commander";
import { shownUrl } from "../../../shared/adapters/queue/shown-url.ts";
import { messageGroup } from "../../../shared/adapters/queue/sqs.ts";
import { sqsClientFor } from "../../../shared/adapters/queue/sqs-client.ts";
import { messageOf } from "../../../shared/contract/problems.ts";
import { parseRequest, type Received, type Request } from "../../../shared/contract/requests.ts";
import { queueOption } from "../../command.ts";
import { EXIT, Stop } from "../../exit.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";

export interface RequestOptions {
  readonly id?: string;
  readonly reason?: string;
  readonly actor?: string;
}

export interface SendOptions extends RequestOptions {
  readonly queueUrl?: string;
  readonly direct?: boolean;
}

export function withRequestOptions(command: Command): Command {
  return command
    .option("--reason <text>", "why, for the history")
    .option("--actor <name>", "who, for the history (default: $USER)")
    .option("--id <id>", "a request with the same id takes effect once (default: a new one)");
}

export function withSendOptions(command: Command): Command {
  const direct = new Option("--direct", "carry it out from here with the kubeconfig, even if a queue is set");
  return withRequestOptions(command).addOption(queueOption()).addOption(direct.conflicts("queueUrl"));
}

/** Gives the request its id and time here, so that the engine recognizes a repeated delivery. */
export function issue<R extends Request>(
  { terminal }: Session,
  request: R,
  { id, reason, actor }: RequestOptions,
): Received<R> {
  const user = terminal.env.GITHUB_ACTOR ?? terminal.env.USER ?? terminal.env.USERNAME;
  const issued = {
    ...request,
    id: id ?? randomUUID(),
    issuedAt: new Date().toISOString(),
    reason,
    actor: actor ?? (user || undefined),
  };
  return parseRequest(issued) as Received<R>;
}

/** The queue that a request goes to. With none, it is carried out through the kubeconfig. */
export function queueUrlOf({ terminal, options }: Session, { queueUrl, direct }: SendOptions): string | undefined {
  const url = direct ? undefined : (queueUrl ?? terminal.env.BATON_QUEUE_URL) || undefined;
  if (url || direct || !options.remote) return url;
  throw new Stop(EXIT.badInput, "--remote needs a queue to send to; set BATON_QUEUE_URL, or pass --queue-url");
}

export function sayNoQueue({ terminal, ports }: Session): void {
  say(terminal.stderr, `No queue is set, so this acts on cluster ${ports.clusters.get().name} through the kubeconfig.`);
}

export async function send({ terminal }: Session, queueUrl: string, request: Request): Promise<void> {
  const client = sqsClientFor(queueUrl, terminal.env);
  try {
    const message = new SendMessageCommand({
      QueueUrl: queueUrl,
      MessageBody: JSON.stringify(request),
      MessageGroupId: messageGroup(tenantOf(request)),
    });
    await client.send(message, { abortSignal: AbortSignal.timeout(20_000) });
  } catch (error) {
    throw new Stop(
      EXIT.couldNotAct,
      `could not send to ${shownUrl(queueUrl)}: ${messageOf(error)}\nWith a kubeconfig, --direct needs no queue.`,
    );
  } finally {
    client.destroy();
  }
}

/** A flood of STARTs counts against its namespace, and a flood of commands only against what they address. */
function tenantOf(request: Request): string {
  const { cluster = "", namespace, action, name } = request;
  const subject = action === "START" ? "" : (name ?? ("target" in request ? request.target?.name : undefined));
  return `${cluster}/${namespace}/${subject ?? action}`;
}
