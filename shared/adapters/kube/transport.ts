import { type Agent as HttpAgent, request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { addAbortSignal } from "node:stream";
import { text as readText } from "node:stream/consumers";
import { tryParseJson } from "../../contract/json.ts";
import { noteUse } from "./connections.ts";

export interface KubeRequest {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  /** Defaults to JSON. */
  readonly contentType?: string;
  /** For a reply that comes line by line: how long to listen, and what stops that sooner. */
  readonly stream?: { readonly milliseconds: number; readonly signal?: AbortSignal };
}

export interface KubeResponse {
  readonly status: number;
  /** Parsed JSON, or the text where the server sent none. For a stream that has opened, an AsyncIterable of its lines. */
  readonly body: unknown;
  readonly retryAfterSeconds?: number;
}

/** One call to an API server. It rejects only when no reply came. */
export type Transport = (request: KubeRequest) => Promise<KubeResponse>;

export interface Endpoint {
  readonly server: string;
  readonly agent: HttpAgent;
  readonly headers: Readonly<Record<string, string>>;
}

const TIMEOUT_MS = 10_000;

/** Plain JSON over HTTP, so that fields unknown to any client library survive a read and a write. */
export function httpTransport(endpoint: () => Promise<Endpoint>): Transport {
  return async (request) => {
    const target = await endpoint();
    noteUse(target.agent);
    return send(target, request).catch((error) => {
      // The server may have closed an idle connection while the function was frozen. Writes are conditional.
      if (error instanceof StaleConnection) return send(target, request);
      throw error;
    });
  };
}

class StaleConnection extends Error {}

function send({ server, agent, headers }: Endpoint, request: KubeRequest): Promise<KubeResponse> {
  const url = new URL(server.replace(/\/$/, "") + request.path);
  url.search = new URLSearchParams(request.query).toString();
  const payload = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
  const { stream } = request;
  const options = {
    agent,
    method: request.method,
    signal: AbortSignal.timeout(stream?.milliseconds ?? TIMEOUT_MS),
    headers: {
      ...headers,
      accept: "application/json",
      "user-agent": "baton",
      ...(payload && { "content-type": request.contentType ?? "application/json", "content-length": payload.length }),
    },
  };
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === "http:" ? httpRequest : httpsRequest)(url, options, (reply) => {
      if (stream && reply.statusCode === 200) return resolve({ status: 200, body: linesOf(reply, stream.signal) });
      const status = reply.statusCode ?? 0;
      const retryAfterSeconds = Number(reply.headers["retry-after"]) || undefined;
      readText(reply).then((body) => resolve({ status, body: jsonOrText(body), retryAfterSeconds }), reject);
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) =>
      reject(outgoing.reusedSocket && error.code === "ECONNRESET" ? new StaleConnection(error.message) : error),
    );
    outgoing.end(payload);
  });
}

/** Leaving the loop hangs up. */
async function* linesOf(reply: IncomingMessage, signal?: AbortSignal): AsyncIterable<unknown> {
  const { socket } = reply;
  // Out of the pool, or a few dozen streams would use it up and every other call would wait for them.
  socket.emit("agentRemove");
  if (signal) addAbortSignal(signal, reply);
  try {
    let rest = "";
    for await (const chunk of reply.setEncoding("utf8")) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      yield* lines.map(jsonOrText);
    }
  } finally {
    socket.destroy();
  }
}

function jsonOrText(text: string): unknown {
  const json = tryParseJson(text);
  return json === undefined ? text : json;
}
