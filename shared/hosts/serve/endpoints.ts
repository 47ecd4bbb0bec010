import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import { messageOf } from "../../contract/problems.ts";

export interface Address {
  readonly host: string;
  readonly port: number;
}

type Reply = readonly [status: number, body: string, contentType?: string];

/** Serves the probes and the metrics. Nothing here changes anything or quotes an error, so nothing asks who calls. */
export async function listen(
  { host, port }: Address,
  registry: Registry,
  whyUnready: () => string | undefined,
): Promise<Server> {
  async function answer(method: string | undefined, path: string | undefined): Promise<Reply> {
    if (method !== "GET" && method !== "HEAD") return [405, "only GET is served\n"];
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/metrics") return [200, await registry.metrics(), registry.contentType];
    if (path !== "/readyz") return [404, "there are only /healthz, /readyz and /metrics\n"];
    const why = whyUnready();
    return why ? [503, `${why}\n`] : [200, "ok\n"];
  }
  const server = createServer(async ({ method, url }, response) => {
    const failed = (): Reply => [500, "the metrics could not be collected\n"];
    const [status, body, type = "text/plain; charset=utf-8"] = await answer(method, url?.split("?")[0]).catch(failed);
    response.writeHead(status, { "content-type": type }).end(body);
  });
  // With no host, Node listens on every address of both families.
  await once(server.listen({ host: host || undefined, port }), "listening").catch((error) => {
    throw new Error(`cannot listen on ${host}:${port} (${messageOf(error)}); choose another address with --listen`);
  });
  return server;
}
