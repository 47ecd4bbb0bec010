/** How to reach the AWS account that a cluster is in. What is left out comes from the SDK's own defaults. */
export interface AwsAccess {
  readonly region?: string;
  readonly credentials?: () => Promise<{ accessKeyId: string; secretAccessKey: string; sessionToken?: string }>;
}
