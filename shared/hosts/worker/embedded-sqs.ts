import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { messageOf } from "../../contract/problems.ts";

export interface EmbeddedSqs {
  /** Has the secret in its path, for calls that name no queue. */
  readonly endpoint: string;
  /** A queue's URL with the secret in it, which any client can use as it is. */
  plainUrl(queueUrl: string): string;
  stop(): Promise<void>;
}

const DENIED = {
  __type: "com.amazonaws.sqs#AccessDenied",
  message: "access denied; use the whole queue URL that baton dev printed, which is new at every start",
};

/**
 * An SQS server in this process, on loopback only. It answers a call only if the secret begins the request's path
 * or the path of its QueueUrl: most clients post to the URL's origin, and name the queue in the body.
 */
export async function startEmbeddedSqs(port = 0): Promise<EmbeddedSqs> {
  const { buildApp } = await import("fauxqs");
  const app = buildApp({ logger: false });
  const secret = randomBytes(24).toString("hex");
  const admitted = new WeakSet<IncomingMessage>();
  // The server knows a queue only under sqs.<region>.localhost, a name that does not resolve everywhere.
  let own = "";
  // Runs before the server picks a route, since it serves SQS at "/" only.
  app.server.prependListener("request", (request) => {
    if (afterSecret(request.url ?? "", secret) === undefined) return;
    admitted.add(request);
    request.url = "/";
  });
  app.addHook("preHandler", async ({ raw, body }, reply) => {
    const call: { QueueUrl?: unknown } = Object(body);
    const path = typeof call.QueueUrl === "string" ? call.QueueUrl.replace(/^http:\/\/[^/]+/, "") : "";
    const queue = afterSecret(path, secret);
    if (queue !== undefined) call.QueueUrl = own + queue;
    else if (!admitted.has(raw)) return reply.code(403).type("application/x-amz-json-1.0").send(JSON.stringify(DENIED));
  });
  const origin = await app.listen({ host: "127.0.0.1", port }).catch((error) => {
    throw new Error(`cannot listen on port ${port} (${messageOf(error)}); choose another with --port`);
  });
  own = `http://sqs.us-east-1.localhost:${new URL(origin).port}/000000000000/`;
  const endpoint = `${origin}/${secret}/`;
  return { endpoint, plainUrl: (queueUrl) => queueUrl.replace(own, endpoint), stop: () => app.close() };
}

/** The rest of a path whose first segment is the secret. */
function afterSecret(path: string, secret: string): string | undefined {
  const [, first = "", ...rest] = path.split("/");
  const [given, wanted] = [Buffer.from(first), Buffer.from(secret)];
  return given.length === wanted.length && timingSafeEqual(given, wanted) ? rest.join("/") : undefined;
}
