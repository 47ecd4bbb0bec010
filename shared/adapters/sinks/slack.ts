import type { SecretRef } from "../../contract/config/secret.ts";
import type { BatonEvent } from "../../contract/events.ts";
import { isHttpUrl } from "../../contract/http-url.ts";
import { describeImages } from "../../core/model/images.ts";
import { clipMessage } from "../../core/model/suggestions.ts";
import { type HttpReply, send } from "../http/client.ts";
import type { Exchange } from "../http/exchange.ts";
import { describeRefusal } from "../http/reply.ts";
import type { WebhookAccess } from "../http/webhook.ts";
import { posted } from "./webhook.ts";

/** Slack takes 3,000 characters in a block, and escaping can make a text five times as long. */
const MAX_TEXT = 590;

/** How a request that is behind an event is introduced. */
const DONE: Readonly<Record<string, string>> = {
  START: "Started",
  ROLLBACK: "Rolled back",
  ABORT: "Aborted",
  PAUSE: "Paused",
  PROMOTE: "Promoted",
  RESUME: "Retried",
};

export function toSlack(secret: SecretRef, event: BatonEvent, access: WebhookAccess): Promise<void> {
  const post = async (call: Exchange): Promise<HttpReply> => {
    const address = await call.secret(secret);
    if (!isHttpUrl(address)) throw new Error("its secret must be the URL of an incoming webhook");
    const url = new URL(address);
    call.conceal(url.pathname);
    const request = { method: "POST", url, headers: { "content-type": "application/json" } };
    return send({ ...request, body: JSON.stringify(slackMessage(event)) }, call.signal, "unlessSuccess");
  };
  return posted(access, post, describeSlackRefusal);
}

/** Slack gives its reason as one word of plain text, such as channel_is_archived. */
function describeSlackRefusal(reply: HttpReply): string {
  const word = /^[a-z_]{1,80}$/.exec(reply.body.toString().trim())?.[0];
  return describeRefusal(reply) + (word ? `: ${word}` : "");
}

/** Plain-text blocks, so that nobody's reason can mention a channel or pose as a link. */
function slackMessage(event: BatonEvent): object {
  const { type, target, images = [], command = "", actor, reason, message } = event;
  const plain = (text: string): object => ({
    type: "plain_text",
    text: escaped(clipMessage(text, MAX_TEXT)),
    emoji: false,
  });
  const what = [target && `${target.kind} ${target.name}`, describeImages(images)].filter(Boolean).join(": ");
  const who = (actor || reason) && `${DONE[command] ?? command} by ${actor || "request"}${reason ? `: ${reason}` : ""}`;
  const details = [message || type, what, who && !message.startsWith(who) ? who : ""].filter(Boolean);
  const headline = headlineOf(event);
  return {
    text: escaped(headline),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: "section", text: plain(headline) },
      ...details.map((detail) => ({ type: "context", elements: [plain(detail)] })),
    ],
  };
}

function headlineOf(event: BatonEvent): string {
  const { type, cluster, namespace, kind = "Request", name, weight, progress, rollback, needsPerson } = event;
  const subject = `${kind} ${[cluster, namespace, name].filter(Boolean).join("/")}${rollback ? " (rollback)" : ""}`;
  const what = type === "step" && progress ? `${kind === "Campaign" ? "wave" : "step"} ${progress}` : type;
  const share = weight && type !== "refused" ? ` at ${weight.actual}%` : "";
  return `${subject}: ${what}${share}${needsPerson ? ", and needs a person" : ""}`;
}

/** The three characters by which Slack knows a mention or a link. */
function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
