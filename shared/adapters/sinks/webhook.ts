import type { HookConfig } from "../../contract/config/hooks.ts";
import type { BatonEvent } from "../../contract/events.ts";
import type { HttpReply } from "../http/client.ts";
import { type Exchange, exchange } from "../http/exchange.ts";
import { describeRefusal, isSuccess, retryAfterSeconds } from "../http/reply.ts";
import { postWebhook, type WebhookAccess } from "../http/webhook.ts";
import { DeliveryError } from "./delivery-error.ts";

export function toWebhook(hook: HookConfig, event: BatonEvent, access: WebhookAccess): Promise<void> {
  const message = { id: event.id, body: JSON.stringify(event), at: access.now() };
  return posted(access, (call) => postWebhook(hook, message, call, "unlessSuccess"));
}

/** Rejects unless the reply is a success, with a reason that has been cleared of credentials. */
export async function posted(
  { readSecret, now }: WebhookAccess,
  post: (call: Exchange) => Promise<HttpReply>,
  describe: (reply: HttpReply) => string = describeRefusal,
): Promise<void> {
  const { why, wait } = await exchange<{ why?: string; wait?: number }>(
    readSecret,
    async (call) => {
      const reply = await post(call);
      return isSuccess(reply) ? {} : { why: describe(reply), wait: retryAfterSeconds(reply, now()) };
    },
    (why) => ({ why }),
  );
  if (why !== undefined) throw new DeliveryError(why, wait);
}
