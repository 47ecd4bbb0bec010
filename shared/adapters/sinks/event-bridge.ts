import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import type { BatonEvent } from "../../contract/events.ts";
import { sdkSettings } from "../aws/access.ts";

export async function toBus(bus: string, event: BatonEvent): Promise<void> {
  const client = new EventBridgeClient({
    ...sdkSettings(),
    region: bus.startsWith("arn:") ? bus.split(":")[3] : undefined,
  });
  const entry = {
    EventBusName: bus,
    Source: "baton",
    DetailType: event.type,
    Time: new Date(event.time),
    Detail: JSON.stringify(event),
  };
  const { Entries: [result] = [] } = await client
    .send(new PutEventsCommand({ Entries: [entry] }))
    .finally(() => client.destroy());
  // A refused entry comes inside an HTTP 200.
  if (!result?.EventId) throw new Error(`EventBridge refused it: ${result?.ErrorCode}: ${result?.ErrorMessage}`);
}
