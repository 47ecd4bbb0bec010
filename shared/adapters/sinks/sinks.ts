import type { SinkConfig } from "../../contract/config/sinks.ts";
import type { Config } from "../../contract/config.ts";
import type { BatonEvent } from "../../contract/events.ts";
import { BadInput } from "../../contract/problems.ts";
import type { WebhookAccess } from "../http/webhook.ts";
import { DeliveryError } from "./delivery-error.ts";

/** The places that an installation's events go to. */
export interface Sinks {
  readonly names: readonly string[];
  wanting(event: BatonEvent): string[];
  /** Rejects with a reason that holds no credential. */
  deliver(name: string, event: BatonEvent): Promise<void>;
}

export function configuredSinks({ events: sinks = {} }: Config, access: WebhookAccess): Sinks {
  return {
    names: Object.keys(sinks),
    wanting: (event) => Object.entries(sinks).flatMap(([name, sink]) => (wants(sink, event) ? [name] : [])),
    async deliver(name, event) {
      const sink = Object.hasOwn(sinks, name) ? sinks[name] : undefined;
      if (!sink) throw new BadInput(`the config no longer has the event sink "${name}"`);
      await deliver(sink, event, access).catch((error) => {
        throw new DeliveryError(`event sink ${name}: ${error.message}`, error.retryAfterSeconds);
      });
    },
  };
}

function wants(
  { types, clusters, namespaces }: SinkConfig,
  { type, cluster = "", namespace = "" }: BatonEvent,
): boolean {
  return (
    (types?.includes(type) ?? true) &&
    (clusters?.includes(cluster) ?? true) &&
    (namespaces?.includes(namespace) ?? true)
  );
}

/** Each kind is loaded only when it is used. */
async function deliver(
  { sqs, eventBridge, slack, webhook }: SinkConfig,
  event: BatonEvent,
  access: WebhookAccess,
): Promise<void> {
  if (sqs) await (await import("./sqs.ts")).toQueue(sqs.queueUrl, event);
  if (eventBridge) await (await import("./event-bridge.ts")).toBus(eventBridge.bus, event);
  if (slack) await (await import("./slack.ts")).toSlack(slack.url, event, access);
  if (webhook) await (await import("./webhook.ts")).toWebhook(webhook, event, access);
}
