import { sdkSettings } from "../../../shared/adapters/aws/access.ts";
import { type CheckResult, describeError, failed, failedUnlessDenied, ok } from "./finding.ts";

/** EventBridge accepts events for a bus that does not exist, and drops them. So only a look can tell. */
export async function checkEventBus(bus: string, stackRegion: string | undefined): Promise<CheckResult> {
  const { DescribeEventBusCommand, EventBridgeClient } = await import("@aws-sdk/client-eventbridge");
  const region = bus.startsWith("arn:") ? bus.split(":")[3] : stackRegion;
  const client = new EventBridgeClient({ ...sdkSettings(), region });
  try {
    const { Arn = bus } = await client.send(new DescribeEventBusCommand({ Name: bus }));
    return ok(`the bus ${Arn} exists`);
  } catch (error) {
    if ((error as Error).name !== "ResourceNotFoundException")
      return failedUnlessDenied(describeError(error), "check AWS_REGION, and the network path to EventBridge");
    const fix = "correct its name in the config; to see the names: aws events list-event-buses";
    return failed(`there is no bus ${bus} in ${await client.config.region()}, so every event is lost`, fix);
  } finally {
    client.destroy();
  }
}
