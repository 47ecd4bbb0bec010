import { randomUUID } from "node:crypto";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { type Command, Option } from "commander";
import { shownUrl } from "../../../shared/adapters/queue/shown-url.ts";
import { sqsClientFor } from "../../../shared/adapters/queue/sqs-client.ts";
import { messageOf } from "../../../shared/contract/problems.ts";
import { parseRequest, type Received, type Request } from "../../../shared/contract/requests.ts";
import { queueOption } from "../../command.ts";
import { EXIT, Stop } from "../../exit.ts";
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
  return withRequestOptions(command)
    .addOption(queueOption())
    .addOption(new Option("--direct", "carry it out from here, with only a kubeconfig").conflicts("queueUrl"));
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

export function queueUrlOf({ terminal }: Session, { queueUrl }: Pick<SendOptions, "queueUrl">): string {
  const url = queueUrl ?? terminal.env.BATON_QUEUE_URL;
  if (url) return url;
  throw new Stop(
    EXIT.badInput,
    "there is no queue to send to; set BATON_QUEUE_URL (baton dev prints one), pass --queue-url, or use --direct",
  );
}

export async function send({ terminal }: Session, queueUrl: string, request: Request): Promise<void> {
  const client = sqsClientFor(queueUrl, terminal.env);
  try {
    const message = new SendMessageCommand({ QueueUrl: queueUrl, MessageBody: JSON.stringify(request) });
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
