import type { HookConfig } from "../../contract/config/hooks.ts";
import type { BatonEvent } from "../../contract/events.ts";
import { postWebhook } from "../http/webhook.ts";
import type { SinkAccess } from "./posting.ts";
import { posted } from "./posting.ts";

export function toWebhook(hook: HookConfig, event: BatonEvent, access: SinkAccess): Promise<void> {
  return posted(access, (call) =>
    postWebhook(hook, { id: event.id, body: JSON.stringify(event), at: access.now() }, call),
  );
}
