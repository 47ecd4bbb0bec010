import type { Agent as HttpAgent } from "node:http";
import type { AgentOptions } from "node:https";
import { httpAgent, httpsAgent } from "../http/agents.ts";

/** Lambda allows 1,024 open files, and one instance may serve hundreds of clusters. */
const MAX_IDLE = 400;

/** The most recently used is last. */
const pools = new Set<HttpAgent>();

/** A keep-alive agent: a TLS handshake costs ten times the request that follows it. */
export function agentFor(server: string, tls: AgentOptions): HttpAgent {
  const maxSockets = 32;
  return server.startsWith("http:") ? httpAgent({ maxSockets }) : httpsAgent({ ...tls, maxSockets });
}

/** Notes that the agent is in use, and closes the idle connections of those that have gone unused for longest. */
export function noteUse(agent: HttpAgent): void {
  pools.delete(agent);
  pools.add(agent);
  let idle = 0;
  for (const pool of [...pools].reverse()) {
    const sockets = Object.values(pool.freeSockets).flatMap((each) => each ?? []);
    idle += sockets.length;
    if (idle > MAX_IDLE) for (const socket of sockets) socket.destroy();
    if (pool !== agent && sockets.length === 0 && Object.keys(pool.sockets).length === 0) pools.delete(pool);
  }
}
