import { readFileSync, writeFileSync } from "node:fs";
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import {
  type Endpoint,
  httpTransport,
  type KubeResponse,
  type Transport,
} from "../../shared/adapters/kube/transport.ts";

export interface Access {
  readonly server: string;
  readonly token: string;
  /** The path of the server's certificate; none for plain HTTP. */
  readonly caFile?: string;
}

export function writeKubeconfig(path: string, { server, token, caFile }: Access): string {
  // client-node refuses plain HTTP unless verification is off.
  const trust = caFile ? { "certificate-authority": caFile } : { "insecure-skip-tls-verify": true };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "sandbox",
    clusters: [{ name: "sandbox", cluster: { server, ...trust } }],
    users: [{ name: "sandbox", user: { token } }],
    contexts: [{ name: "sandbox", context: { cluster: "sandbox", user: "sandbox" } }],
  };
  writeFileSync(path, JSON.stringify(config, null, 2), { mode: 0o600 });
  return path;
}

/** Reads only kubeconfigs that `writeKubeconfig` made. */
export function endpointFor(kubeconfig: string): Endpoint {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, "utf8"));
  const { server, "certificate-authority": caFile } = clusters[0].cluster;
  const pool = { keepAlive: true, maxSockets: 32 };
  return {
    server,
    agent: caFile ? new HttpsAgent({ ...pool, ca: readFileSync(caFile) }) : new HttpAgent(pool),
    headers: { authorization: `Bearer ${users[0].user.token}` },
  };
}

export function transportFor(kubeconfig: string): Transport {
  const endpoint = endpointFor(kubeconfig);
  return httpTransport(async () => endpoint);
}

/** The body of a reply that succeeded, or whose status is among `tolerated`. Throws on any other. */
export function bodyOf<T>({ status, body }: KubeResponse, ...tolerated: number[]): T {
  if (status < 300 || tolerated.includes(status)) return body as T;
  throw new Error(`the API server answered ${status}: ${JSON.stringify(body)}`);
}
