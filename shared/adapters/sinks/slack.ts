import type { SecretRef } from "../../contract/config/secret.ts";
import type { BatonEvent } from "../../contract/events.ts";
import { isHttpUrl } from "../../contract/http-url.ts";
import { clip } from "../../contract/problems.ts";
import { send } from "../http/client.ts";
import type { WebhookAccess } from "../http/webhook.ts";
import { posted } from "./webhook.ts";

export function toSlack(secret: SecretRef, event: BatonEvent, access: WebhookAccess): Promise<void> {
  return posted(access, async (call) => {
    const address = await call.secret(secret);
    if (!isHttpUrl(address)) throw new Error("its secret must be the URL of an incoming webhook");
    const url = new URL(address);
    call.conceal(url.pathname);
    const body = JSON.stringify(slackMessage(event));
    return send({ method: "POST", url, headers: { "content-type": "application/json" }, body }, call.signal);
  });
}

/** Plain-text blocks, so that nobody's reason can mention a channel or pose as a link. */
function slackMessage({ type, cluster, namespace, kind = "Request", name, weight, message }: BatonEvent): object {
  const subject = [cluster, namespace, name].filter(Boolean).join("/");
  const headline = `${kind} ${subject}: ${type}${weight && type !== "refused" ? ` at ${weight.actual}%` : ""}`;
  const plain = (text: string): object => ({ type: "plain_text", text: escaped(clip(text, 550)), emoji: false });
  return {
    text: escaped(headline),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: "section", text: plain(headline) },
      { type: "context", elements: [plain(message || type)] },
    ],
  };
}

/** The three characters by which Slack knows a mention or a link. */
function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
