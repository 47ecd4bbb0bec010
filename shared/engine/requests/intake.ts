import type { SQSRecord } from "aws-lambda";
import type { BatonEvent } from "../../contract/events.ts";
import { clip, messageOf } from "../../contract/problems.ts";
import { type Opened, openMessage, parseRequest, type Received } from "../../contract/requests.ts";
import { iso } from "../../core/kubernetes/time.ts";
import { routeRef } from "../../core/model/settings.ts";
import { checkSender } from "../../core/release/commands/senders.ts";
import { timeOfIssue } from "../../core/release/commands/timing.ts";
import { isLastTry, type SqsHandler, sqsHandler } from "../../hosts/lambda/sqs-handler.ts";
import { publish } from "../hop/outbox.ts";
import type { Ports, QueuedPorts } from "../ports.ts";
import { handleRequest } from "./requests.ts";

export function intakeHandler(ports: QueuedPorts): SqsHandler {
  return sqsHandler(ports, "requests", async (scoped, record) => {
    let opened: Opened | undefined;
    try {
      opened = openMessage(record.body);
      const request = receive(opened, record);
      authorize(scoped, request);
      const { result, detail, name } = await handleRequest(scoped, request, (place) =>
        checkSender(scoped.senders, request.sender, { action: request.action, ...place }),
      );
      const { action, id, cluster, namespace } = request;
      scoped.log("info", `${action} ${result}`, { id, cluster, namespace, release: name, detail });
    } catch (error) {
      // Told before the message is dead-lettered, so that a crash in between only repeats it.
      if (isLastTry(record, error)) await publish(scoped, refusal(scoped, opened, record, error));
      throw error;
    }
  });
}

function receive({ content, id, time }: Opened, { messageId, attributes }: SQSRecord): Received {
  const request = parseRequest(content);
  const sent = Number(attributes.SentTimestamp);
  return {
    ...request,
    id: request.id ?? id ?? messageId,
    issuedAt: iso(timeOfIssue(request.action, Date.parse(request.issuedAt ?? time ?? "") || sent, sent)),
    sender: attributes.SenderId,
  };
}

function authorize({ senders, clusters }: Ports, request: Received): void {
  const { action, namespace, sender } = request;
  const cluster = clusters.get(request.cluster).name;
  checkSender(senders, sender, { action, cluster, namespace });
  const route =
    request.action === "START" && request.kind !== "Campaign" ? routeRef(request.spec, namespace) : undefined;
  if (route) checkSender(senders, sender, { action, cluster, namespace: route.namespace });
}

/** Says as much of the request as can be read, which may be nothing but its message's id. */
function refusal(
  { clusters, now }: Ports,
  opened: Opened | undefined,
  { messageId }: SQSRecord,
  error: unknown,
): BatonEvent {
  const content: Record<string, unknown> = Object(opened?.content);
  const field = (name: string): string | undefined =>
    typeof content[name] === "string" || typeof content[name] === "number"
      ? clip(String(content[name]), 256)
      : undefined;
  return {
    version: 1,
    id: `${messageId}-refused`,
    type: "refused",
    time: iso(now()),
    requestId: field("id") ?? opened?.id ?? messageId,
    cluster: field("cluster") ?? defaultName(clusters),
    namespace: field("namespace"),
    kind: field("kind"),
    name: field("name") ?? field("rolloutName"),
    action: field("action"),
    message: clip(messageOf(error), 2000),
  };
}

function defaultName(clusters: Ports["clusters"]): string | undefined {
  try {
    return clusters.get().name;
  } catch {
    return undefined;
  }
}
