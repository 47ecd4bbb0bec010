import { Agent as HttpAgent } from "node:http";
import { type AgentOptions, Agent as HttpsAgent } from "node:https";

/** Lambda allows 1,024 open files, and one instance may serve hundreds of clusters. */
const MAX_IDLE = 400;

/** The most recently used is last. */
const pools = new Set<HttpAgent>();

/** A keep-alive agent: a TLS handshake costs ten times the request that follows it. */
export function agentFor(server: string, tls: AgentOptions): HttpAgent {
  const options = { keepAlive: true, maxSockets: 32 };
  return server.startsWith("http:") ? new HttpAgent(options) : new HttpsAgent({ ...tls, ...options });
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
