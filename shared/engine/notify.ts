import { tryParseJson } from "../contract/json.ts";
import { BadInput } from "../contract/problems.ts";
import type { MessageHandler } from "./delivery.ts";
import type { NotifyMessage } from "./hop/outbox.ts";

export const handleNotify: MessageHandler = async ({ sinks, log }, { body }) => {
  const { sink, event }: Partial<NotifyMessage> = Object(tryParseJson(body));
  if (typeof sink !== "string" || typeof event?.id !== "string")
    throw new BadInput("not a notify message {sink, event}");
  await sinks?.deliver(sink, event);
  log("debug", "Delivered an event", { sink, event: event.id });
};
