import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import type { KubeConfig } from "@kubernetes/client-node";
import { agentFor } from "./connections.ts";
import { httpTransport, type Transport } from "./transport.ts";

/** The client library is heavy, so it is loaded only where a kubeconfig is used. */
export async function emptyKubeConfig(): Promise<KubeConfig> {
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  return new KubeConfig();
}

/** A transport to the config's current context. Credentials are asked for on every call, so they may rotate. */
export function kubeconfigTransport(config: KubeConfig): Transport {
  let pool: { identity: string; agent: Agent } | undefined;
  return httpTransport(async () => {
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error(`the kubeconfig's context "${config.getCurrentContext()}" names no cluster`);
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    const { ca, cert, key, rejectUnauthorized, auth } = options;
    const identity = `${ca}${cert}`;
    if (pool?.identity !== identity) {
      const tls = { ca, cert, key, rejectUnauthorized, servername: cluster.tlsServerName };
      pool = { identity, agent: cluster.proxyUrl ? (options.agent as Agent) : agentFor(cluster.server, tls) };
    }
    const basic = auth && { authorization: `Basic ${Buffer.from(auth).toString("base64")}` };
    return {
      server: cluster.server,
      agent: pool.agent,
      headers: { ...basic, ...(options.headers as Record<string, string>) },
    };
  });
}
