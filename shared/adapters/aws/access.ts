/** How to reach the AWS account that a cluster is in. What is left out comes from the SDK's own defaults. */
export interface AwsAccess {
  readonly region?: string;
  readonly credentials?: () => Promise<{ accessKeyId: string; secretAccessKey: string; sessionToken?: string }>;
}

/** The SDK waits for ever by default. With these, both tries end well inside a function's time-out. */
export const SDK_TIMEOUTS = {
  maxAttempts: 2,
  requestHandler: { connectionTimeout: 2000, requestTimeout: 4000, throwOnRequestTimeout: true },
} as const;
