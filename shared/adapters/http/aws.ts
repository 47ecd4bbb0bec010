import { type HttpReply, type HttpRequest, send } from "./client.ts";
import type { Exchange } from "./exchange.ts";

interface SdkRequest extends Omit<HttpRequest, "url"> {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
}

interface SdkTransport {
  handle(request: SdkRequest): Promise<{ response: object }>;
}

/** When a signature is wrong, AWS quotes the request back, session token and all. */
export function sendSigned(request: HttpRequest, call: Exchange): Promise<HttpReply> {
  call.conceal(request.headers["x-amz-security-token"] ?? "");
  call.conceal(/Signature=(\w+)/.exec(request.headers.authorization ?? "")?.[1] ?? "");
  return send(request, call.signal);
}

/** Puts an AWS SDK client under the exchange's deadline and the cap on reply size, which the SDK lacks. */
export function sdkTransport(call: Exchange): SdkTransport {
  return {
    async handle({ protocol, hostname, port, path, method, headers, body }) {
      const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
      const reply = await sendSigned({ method, url, headers, body }, call);
      return { response: { statusCode: reply.status, headers: Object.fromEntries(reply.headers), body: reply.body } };
    },
  };
}
