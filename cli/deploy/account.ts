import { GetAccountSettingsCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { sdkSettings } from "../../shared/adapters/aws/access.ts";
import { messageOf } from "../../shared/contract/problems.ts";

export async function callersAccount(region: string): Promise<string | undefined> {
  const client = new STSClient({ ...sdkSettings(), region });
  try {
    return (await client.send(new GetCallerIdentityCommand())).Account;
  } catch (error) {
    throw new Error(`AWS does not know who you are (${messageOf(error)}); log in, or set AWS_PROFILE`);
  } finally {
    client.destroy();
  }
}

/** How many functions the account can run at once beyond what others have reserved. Undefined if the service has no such call. */
export async function freeConcurrency(region: string): Promise<number | undefined> {
  const client = new LambdaClient({ ...sdkSettings(), region });
  try {
    return (await client.send(new GetAccountSettingsCommand())).AccountLimit?.UnreservedConcurrentExecutions;
  } catch (error) {
    // AWS always has it, and imitations of AWS may not.
    if ((error as { $response?: { statusCode?: number } }).$response?.statusCode === 404) return undefined;
    const fix = "allow lambda:GetAccountSettings, or give the number with --concurrency";
    throw new Error(`could not read the account's Lambda concurrency (${messageOf(error)}); ${fix}`);
  } finally {
    client.destroy();
  }
}
