import { httpAgent, httpsAgent } from "../http/agents.ts";

/** How to reach the AWS account that a cluster is in. What is left out comes from the SDK's own defaults. */
export interface AwsAccess {
  readonly region?: string;
  readonly credentials?: () => Promise<{ accessKeyId: string; secretAccessKey: string; sessionToken?: string }>;
}

export interface SdkSettings {
  readonly maxAttempts: number;
  readonly requestHandler: object;
}

/**
 * For one SDK client. The SDK waits for ever by default, and knows neither proxies nor connections that have died
 * while idle. With the default time-out, both tries end well inside a function's.
 */
export function sdkSettings(requestTimeout = 4000): SdkSettings {
  const agents = { httpAgent: httpAgent({ maxSockets: 200 }), httpsAgent: httpsAgent({ maxSockets: 200 }) };
  return {
    maxAttempts: 2,
    requestHandler: {
      ...agents,
      connectionTimeout: Math.min(requestTimeout / 2, 5000),
      requestTimeout,
      throwOnRequestTimeout: true,
    },
  };
}
