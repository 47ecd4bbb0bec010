import { Agent as HttpAgent } from "node:http";
import { type AgentOptions, Agent as HttpsAgent, type RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { SECOND } from "../../contract/duration.ts";

/** Methods that every agent has, and that Node's types leave out. */
export interface AgentInternals {
  addRequest(...request: unknown[]): void;
  createConnection(options: RequestOptions, done: (error: Error | null, socket: Duplex) => void): Duplex | undefined;
}

/** Gives the agent that tunnels to this host through a proxy, or undefined to connect directly. */
export type Tunnels = (host: string, port: number) => Pick<AgentInternals, "createConnection"> | undefined;

/** A NAT gateway forgets a connection after 350 idle seconds, and a Classic Load Balancer after 60. Neither says so. */
const LONGEST_IDLE = 50 * SECOND;

let tunnels: Tunnels | undefined;

/** For all HTTPS connections of this process. Only the command line has proxies, so no function loads their code. */
export function useTunnels(chosen: Tunnels | undefined): void {
  tunnels = chosen;
}

export function httpAgent(options: AgentOptions = {}): HttpAgent {
  return retiringIdle(new HttpAgent({ ...options, keepAlive: true }));
}

export function httpsAgent(options: AgentOptions = {}): HttpsAgent {
  const agent = new HttpsAgent({ ...options, keepAlive: true });
  const internals = agent as unknown as AgentInternals;
  const directly = internals.createConnection.bind(agent);
  internals.createConnection = (to, done) => {
    const tunnel = tunnels?.(to.host ?? "", Number(to.port));
    return tunnel ? tunnel.createConnection(to, done) : directly(to, done);
  };
  return retiringIdle(agent);
}

/** Goes by the wall clock as each request begins, because no timer and no TCP keep-alive runs in a frozen function. */
function retiringIdle<T extends HttpAgent>(agent: T): T {
  const idleSince = new WeakMap<object, number>();
  agent.on("free", (socket) => idleSince.set(socket, Date.now()));
  const internals = agent as unknown as AgentInternals;
  const addRequest = internals.addRequest.bind(agent);
  internals.addRequest = (...request) => {
    for (const socket of Object.values(agent.freeSockets).flatMap((each) => each ?? []))
      if (Date.now() - (idleSince.get(socket) ?? 0) > LONGEST_IDLE) socket.destroy();
    addRequest(...request);
  };
  return agent;
}
