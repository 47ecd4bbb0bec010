import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import type { AwsAccess } from "../aws/access.ts";
import { sdkTransport } from "../http/aws.ts";
import type { Exchange } from "../http/exchange.ts";
import { Throttled } from "./provider.ts";

const MAX_PAGES = 20;

export function cloudWatchClient(region: string | undefined, aws: AwsAccess, call: Exchange): CloudWatchClient {
  return new CloudWatchClient({
    region: region ?? aws.region,
    credentials: aws.credentials,
    requestHandler: sdkTransport(call),
    maxAttempts: 2,
  });
}

export async function allPages<Page>(pages: AsyncIterable<Page>): Promise<Page[]> {
  const all: Page[] = [];
  try {
    for await (const page of pages) {
      if (all.push(page) > MAX_PAGES) throw new Error(`the reply has more than ${MAX_PAGES} pages; narrow the query`);
    }
    return all;
  } catch (error) {
    const { name, message } = error as Error;
    if (/^Throttl|LimitExceeded/.test(name)) throw new Throttled(`CloudWatch: ${name}: ${message}`);
    throw new Error(`CloudWatch: ${name === "Error" ? "" : `${name}: `}${message}`);
  }
}
