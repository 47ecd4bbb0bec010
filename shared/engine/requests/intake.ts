import type { BatonEvent } from "../../contract/events.ts";
import { textOf } from "../../contract/lenient.ts";
import { clip, messageOf } from "../../contract/problems.ts";
import { type Opened, openMessage, parseRequest, type Received } from "../../contract/requests.ts";
import { iso } from "../../core/kubernetes/time.ts";
import { routeRefs } from "../../core/model/settings.ts";
import { checkSender } from "../../core/release/commands/senders.ts";
import { timeOfIssue } from "../../core/release/commands/timing.ts";
import { type Delivery, isLastTry, type MessageHandler } from "../delivery.ts";
import { publish } from "../hop/outbox.ts";
import type { Ports } from "../ports.ts";
import { handleRequest } from "./requests.ts";

export const handleIntake: MessageHandler = async (ports, delivery) => {
  let opened: Opened | undefined;
  try {
    opened = openMessage(delivery.body);
    const request = receive(opened, delivery);
    authorize(ports, request);
    const { result, detail, name } = await handleRequest(ports, request, (place) =>
      checkSender(ports.senders, request.sender, { action: request.action, ...place }),
    );
    const { action, id, cluster, namespace } = request;
    ports.log("info", `${action} ${result}`, { id, cluster, namespace, release: name, detail });
  } catch (error) {
    // The event is published before the message is dead-lettered, so that a crash in between only repeats it.
    if (isLastTry(delivery, error)) await publish(ports, refusal(ports, opened, delivery.id, error));
    throw error;
  }
};

function receive({ content, id, time }: Opened, { id: messageId, sentAt, sender }: Delivery): Received {
  const request = parseRequest(content);
  return {
    ...request,
    id: request.id ?? id ?? messageId,
    issuedAt: iso(timeOfIssue(request.action, Date.parse(request.issuedAt ?? time ?? "") || sentAt, sentAt)),
    sender,
  };
}

function authorize({ senders, clusters }: Ports, request: Received): void {
  const { action, namespace, sender } = request;
  const cluster = clusters.get(request.cluster).name;
  checkSender(senders, sender, { action, cluster, namespace });
  const routes = request.action === "START" && request.kind !== "Campaign" ? routeRefs(request.spec, namespace) : [];
  for (const route of routes) checkSender(senders, sender, { action, cluster, namespace: route.namespace });
}

/** Says as much of the request as can be read, which may be nothing but its message's id. */
function refusal({ clusters, now }: Ports, opened: Opened | undefined, messageId: string, error: unknown): BatonEvent {
  const content: Record<string, unknown> = Object(opened?.content);
  return {
    version: 1,
    id: `${messageId}-refused`,
    type: "refused",
    time: iso(now()),
    requestId: textOf(content.id) ?? opened?.id ?? messageId,
    cluster: textOf(content.cluster) ?? defaultClusterName(clusters),
    namespace: textOf(content.namespace),
    kind: textOf(content.kind),
    name: textOf(content.name) ?? textOf(content.rolloutName),
    action: textOf(content.action),
    message: clip(messageOf(error), 2000),
  };
}

export function defaultClusterName(clusters: Ports["clusters"]): string | undefined {
  try {
    return clusters.get().name;
  } catch {
    return undefined;
  }
}
