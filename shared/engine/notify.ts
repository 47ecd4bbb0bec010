import { BadInput } from "../contract/problems.ts";
import type { MessageHandler } from "./delivery.ts";
import type { NotifyMessage } from "./hop/outbox.ts";

export const handleNotify: MessageHandler = async ({ sinks, log }, { body }) => {
  const { sink, event } = parseNotifyMessage(body);
  await sinks?.deliver(sink, event);
  log("debug", "Delivered an event", { sink, event: event.id });
};

function parseNotifyMessage(body: string): NotifyMessage {
  try {
    const message: NotifyMessage = JSON.parse(body);
    if (typeof message.sink === "string" && typeof message.event.id === "string") return message;
  } catch {
    // Told below, like any other wrong shape.
  }
  throw new BadInput("not a notify message {sink, event}");
}
