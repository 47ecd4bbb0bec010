import { SQSClient, type SQSClientConfig } from "@aws-sdk/client-sqs";
import { BadInput } from "../../contract/problems.ts";
import { sdkSettings } from "../aws/access.ts";

const LOOPBACK = /^(127\.\d+\.\d+\.\d+|\[::1\]|(.+\.)?localhost)$/;

/** A client for the service that this queue or endpoint URL is on. */
export function sqsClientFor(address: string, env: NodeJS.ProcessEnv, more: SQSClientConfig = {}): SQSClient {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.protocol.startsWith("http"))
    throw new BadInput(`"${address}" is not a URL; a queue's starts with https://sqs.`);
  const region = /(?:^|\.)sqs(?:-fips)?\.([a-z0-9-]+)\./.exec(url.hostname)?.[1] ?? env.AWS_REGION ?? "us-east-1";
  const common = {
    region,
    useQueueUrlAsEndpoint: false,
    // Longer than a long poll.
    requestHandler: sdkSettings(30_000).requestHandler,
    ...more,
  };
  if (!LOOPBACK.test(url.hostname)) {
    // On AWS the SDK finds the endpoint itself, and heeds its own settings for that.
    return new SQSClient({
      ...common,
      endpoint: /^sqs\..*\.amazonaws\.com$/.test(url.hostname) ? undefined : url.origin,
    });
  }
  // Names under localhost do not resolve everywhere, and a local server must not set off a search for credentials.
  if (url.hostname.endsWith(".localhost")) url.hostname = "127.0.0.1";
  return new SQSClient({
    ...common,
    // An endpoint's path ends in a slash, and a queue's does not.
    endpoint: url.pathname.endsWith("/") ? url.href : url.origin,
    credentials: { accessKeyId: "local", secretAccessKey: "local" },
  });
}
