import type { Instant } from "../../core/kubernetes/time.ts";
import type { AwsAccess } from "../aws/access.ts";
import { renewable } from "../aws/renewable.ts";
import { agentFor } from "../kube/connections.ts";
import { httpTransport, type KubeRequest, type KubeResponse, type Transport } from "../kube/transport.ts";

/** The CA was rotated, or the cluster was made anew. Each of these comes before the request is sent. */
const MOVED = /CERT|UNABLE_TO_VERIFY|ENOTFOUND/;

const NO_ACCESS_ENTRY = "EKS does not know this caller (401); give its role an access entry in the group baton";

export function eksTransport(name: string, aws: AwsAccess, now: () => Instant): Transport {
  const tokens = renewable(async () => (await import("../aws/sts.ts")).eksToken(name, aws, now()), now);
  // Kept until it fails, so that an outage of the EKS API does not cut off a cluster that is well.
  const addresses = renewable(async () => {
    const { server, ca } = await (await import("../aws/eks.ts")).describeCluster(name, aws);
    return { value: { server, agent: agentFor(server, { ca }) }, until: Number.POSITIVE_INFINITY };
  }, now);

  async function attempt(request: KubeRequest): Promise<KubeResponse> {
    const token = await tokens.get();
    const address = await addresses.get();
    const send = httpTransport(async () => ({ ...address, headers: { authorization: `Bearer ${token}` } }));
    const response = await send(request).catch((error) => {
      if (hasMoved(error)) addresses.discard(address);
      throw error;
    });
    if (response.status !== 401) return response;
    tokens.discard(token);
    return { ...response, body: NO_ACCESS_ENTRY };
  }

  return (request) =>
    attempt(request).then(
      (response) => (response.status === 401 ? attempt(request) : response),
      (error) => (hasMoved(error) ? attempt(request) : Promise.reject(error)),
    );
}

function hasMoved({ code = "" }: NodeJS.ErrnoException): boolean {
  return MOVED.test(code);
}
