// Heavy: import it lazily.
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { SignatureV4 } from "@smithy/signature-v4";
import { MINUTE } from "../../contract/duration.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import { type AwsAccess, sdkSettings } from "./access.ts";
import type { Lease } from "./renewable.ts";

/** EKS accepts a token for 15 minutes, whatever its X-Amz-Expires says. */
const TOKEN_USE = 10 * MINUTE;

export async function assumeRole({ arn, region, sessionName }: Role): Promise<Credentials> {
  const client = new STSClient({ ...sdkSettings(), region });
  const command = new AssumeRoleCommand({ RoleArn: arn, RoleSessionName: sessionName });
  const { Credentials: granted } = await client.send(command).finally(() => client.destroy());
  if (!granted?.AccessKeyId || !granted.SecretAccessKey) throw new Error("STS answered without credentials");
  return {
    accessKeyId: granted.AccessKeyId,
    secretAccessKey: granted.SecretAccessKey,
    sessionToken: granted.SessionToken,
    expiration: granted.Expiration,
  };
}

/** An EKS bearer token: a presigned GetCallerIdentity call, bound to one cluster, that EKS makes to learn who asks. */
export async function eksToken(cluster: string, aws: AwsAccess, now: Instant): Promise<Lease<string>> {
  const { config } = new STSClient({ ...sdkSettings(), ...aws });
  const [region, credentials] = await Promise.all([config.region(), config.credentials()]);
  const { hostname } = config.endpointProvider({ Region: region }).url;
  const { query } = await new SignatureV4({ service: "sts", region, credentials, sha256: config.sha256 }).presign(
    {
      method: "GET",
      protocol: "https:",
      hostname,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host: hostname, "x-k8s-aws-id": cluster },
    },
    { expiresIn: 60, signingDate: new Date(now) },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>)}`;
  return {
    value: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`,
    until: Math.min(now + TOKEN_USE, (credentials.expiration?.getTime() ?? Number.POSITIVE_INFINITY) - MINUTE),
  };
}

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

export interface Role {
  readonly arn: string;
  readonly region?: string;
  /** Shows in CloudTrail and in the cluster's audit log. */
  readonly sessionName: string;
}
