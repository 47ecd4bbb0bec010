import type { HookConfig } from "../../contract/config/hooks.ts";
import type { GateAnswer } from "../../core/analysis/gate.ts";
import type { HttpReply } from "../http/client.ts";
import { exchange } from "../http/exchange.ts";
import { describeRefusal, explanationOf, isSuccess, retryAfterSeconds } from "../http/reply.ts";
import { postWebhook, type WebhookAccess } from "../http/webhook.ts";

const ACCEPTED = 202;

/** One call, which never rejects. Retrying is up to the caller. */
export function callGate(
  hook: HookConfig,
  body: object,
  idempotencyKey: string,
  { readSecret, now }: WebhookAccess,
): Promise<GateAnswer> {
  return exchange<GateAnswer>(
    readSecret,
    async (call) => {
      const message = { id: idempotencyKey, body: JSON.stringify(body), at: now() };
      return interpret(await postWebhook(hook, message, call), now());
    },
    (why) => ({ kind: "fail", why }),
  );
}

function interpret(reply: HttpReply, now: number): GateAnswer {
  if (!isSuccess(reply)) return { kind: "fail", why: describeRefusal(reply) };
  if (reply.status !== ACCEPTED) return { kind: "pass" };
  return { kind: "askAgain", afterSeconds: retryAfterSeconds(reply, now), why: explanationOf(reply) };
}
