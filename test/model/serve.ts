import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { KubeRequest, KubeResponse } from "../../shared/adapters/kube/transport.ts";
import { writeKubeconfig } from "../sandbox/connect.ts";
import { scratchFolder } from "../sandbox/scratch-folder.ts";
import { failure } from "./api/failures.ts";
import type { ModelCluster } from "./cluster.ts";

export interface ServedModel {
  readonly server: string;
  readonly kubeconfig: string;
  stop(): Promise<void>;
}

const CONTROLLER_TICK_MS = 10;

/** Serves a model on loopback, to anyone, with its controllers running. Give the model `Date.now` as its clock. */
export async function serveModel(cluster: ModelCluster): Promise<ServedModel> {
  const http = createServer(async (incoming, reply) => {
    const { status, body } = await answer(cluster, incoming);
    reply.writeHead(status, { "content-type": "application/json" });
    if (!(Symbol.asyncIterator in Object(body))) return reply.end(JSON.stringify(body));
    reply.flushHeaders();
    for await (const event of body as AsyncIterable<unknown>) {
      if (reply.destroyed) break;
      reply.write(`${JSON.stringify(event)}\n`);
    }
    return reply.end();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const server = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const folder = await scratchFolder();
  const controllers = setInterval(() => cluster.settle(), CONTROLLER_TICK_MS);
  return {
    server,
    kubeconfig: writeKubeconfig(join(folder.path, "kubeconfig"), { server, token: "unchecked" }),
    async stop() {
      clearInterval(controllers);
      http.close().closeAllConnections();
      await folder.remove();
    },
  };
}

async function answer(cluster: ModelCluster, incoming: IncomingMessage): Promise<KubeResponse> {
  try {
    const url = new URL(incoming.url ?? "/", "http://127.0.0.1");
    const payload = await text(incoming);
    return await cluster.transport({
      method: incoming.method as KubeRequest["method"],
      path: decodeURIComponent(url.pathname),
      query: Object.fromEntries(url.searchParams),
      body: payload ? JSON.parse(payload) : undefined,
      contentType: incoming.headers["content-type"],
    });
  } catch (error) {
    return failure(error instanceof SyntaxError ? 400 : 500, (error as Error).message);
  }
}
