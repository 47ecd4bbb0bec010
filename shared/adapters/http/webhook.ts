// Delivering a message as https://www.standardwebhooks.com describes, so that receivers can use its libraries.
import { createHmac } from "node:crypto";
import type { HookConfig } from "../../contract/config/hooks.ts";
import { isHttpUrl } from "../../contract/http-url.ts";
import type { ReadSecret } from "../aws/secrets.ts";
import { type HttpReply, type ReadBody, send } from "./client.ts";
import type { Exchange } from "./exchange.ts";
import { headersFor } from "./headers.ts";

export interface WebhookMessage {
  /** The same on every delivery of one message. */
  readonly id: string;
  readonly body: string;
  /** When this delivery is made, in milliseconds. */
  readonly at: number;
}

/** What it takes to call a gate's hook, or to deliver an event. */
export interface WebhookAccess {
  readonly readSecret: ReadSecret;
  readonly now: () => number;
}

const SECRET_PREFIX = "whsec_";

export async function postWebhook(
  hook: HookConfig,
  message: WebhookMessage,
  call: Exchange,
  readBody?: ReadBody,
): Promise<HttpReply> {
  const headers = {
    ...(await headersFor(hook, call)),
    ...signatureHeaders(message, await call.secret(hook.signingSecret)),
    "content-type": "application/json",
    "idempotency-key": message.id,
  };
  return send({ method: "POST", url: await urlOf(hook, call), headers, body: message.body }, call.signal, readBody);
}

function signatureHeaders({ id, body, at }: WebhookMessage, secret: string): Record<string, string> {
  const timestamp = String(Math.floor(at / 1000));
  const signature = createHmac("sha256", keyOf(secret)).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": `v1,${signature}` };
}

function keyOf(secret: string): Buffer {
  const key = secret.startsWith(SECRET_PREFIX)
    ? Buffer.from(secret.slice(SECRET_PREFIX.length), "base64")
    : Buffer.from(secret);
  if (key.length === 0) throw new Error("the signing secret is empty; make one with: openssl rand -base64 32");
  return key;
}

async function urlOf({ url }: HookConfig, call: Exchange): Promise<URL> {
  const address = typeof url === "string" ? url : await call.secret(url);
  if (!isHttpUrl(address))
    throw new Error("the hook's url must be an HTTP or HTTPS URL with no user or password in it");
  const parsed = new URL(address);
  if (parsed.search) call.conceal(parsed.search);
  return parsed;
}
