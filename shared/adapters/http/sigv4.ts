import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Sha256 } from "@smithy/core/checksum";
import { SignatureV4 } from "@smithy/signature-v4";
import type { AwsAccess } from "../aws/access.ts";
import type { HttpRequest } from "./client.ts";

interface Scope extends AwsAccess {
  readonly service: string;
  readonly region: string;
}

/** Signs a request that has no query string. */
export async function signed(request: HttpRequest, { credentials, service, region }: Scope): Promise<HttpRequest> {
  const { method, url, body } = request;
  const signer = new SignatureV4({ service, region, credentials: credentials ?? defaultProvider(), sha256: Sha256 });
  const { headers } = await signer.sign({
    method,
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    headers: { ...request.headers, host: url.host },
    body,
  });
  return { ...request, headers };
}
