// A provider inside the cluster, reached through the API server's proxy for its Service.
import type { ServiceAddress } from "../../contract/config/providers.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { HttpReply } from "../http/client.ts";
import type { ProviderAccess } from "./provider.ts";

/** The name that a right on `services/proxy` must have. */
export function proxyName({ scheme, name, port }: ServiceAddress): string {
  return [...(scheme === "https" ? [scheme] : []), name, port].join(":");
}

/** Always a GET, which needs no right to send anything else to the Service. `path` is below the Service's own. */
export async function getThroughProxy(
  { kube }: ProviderAccess,
  service: ServiceAddress,
  path: string,
  search: URLSearchParams,
): Promise<HttpReply> {
  const host = `Service ${service.namespace}/${service.name}`;
  if (!kube) throw new Error(`${host} can be reached only through a cluster`);
  const below = [service.path ?? "", path]
    .map((part) => part.replace(/^\/+|\/+$/g, ""))
    .filter(Boolean)
    .join("/");
  const reply = await kube.subresource(
    KINDS.Service,
    service.namespace,
    proxyName(service),
    `proxy/${below}`,
    Object.fromEntries(search),
  );
  const { status, body, retryAfterSeconds } = reply;
  if (status === 403 && Object(body).kind === "Status")
    throw new Error(`Baton may not reach ${host} through the API server; run baton install with this config`);
  const headers = new Headers(retryAfterSeconds ? { "retry-after": String(retryAfterSeconds) } : {});
  return { host, status, headers, body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)) };
}
