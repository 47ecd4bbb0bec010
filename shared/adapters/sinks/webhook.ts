import type { HookConfig } from "../../contract/config/hooks.ts";
import type { BatonEvent } from "../../contract/events.ts";
import type { HttpReply } from "../http/client.ts";
import { type Exchange, exchange } from "../http/exchange.ts";
import { describeRefusal, isSuccess } from "../http/reply.ts";
import { postWebhook, type WebhookAccess } from "../http/webhook.ts";

export function toWebhook(hook: HookConfig, event: BatonEvent, access: WebhookAccess): Promise<void> {
  const message = { id: event.id, body: JSON.stringify(event), at: access.now() };
  return posted(access, (call) => postWebhook(hook, message, call));
}

/** Rejects unless the reply is a success, with a reason that has been cleared of credentials. */
export async function posted(
  { readSecret }: WebhookAccess,
  post: (call: Exchange) => Promise<HttpReply>,
): Promise<void> {
  const { why } = await exchange<{ why?: string }>(
    readSecret,
    async (call) => {
      const reply = await post(call);
      return { why: isSuccess(reply) ? undefined : describeRefusal(reply) };
    },
    (why) => ({ why }),
  );
  if (why !== undefined) throw new Error(why);
}
