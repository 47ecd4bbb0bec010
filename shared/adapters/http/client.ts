import { messageOf } from "../../contract/problems.ts";

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
}

export interface HttpReply {
  /** Who answered. Messages name only this, since a path or a query string may hold a token. */
  readonly host: string;
  readonly status: number;
  readonly headers: Headers;
  readonly body: Buffer;
}

const MAX_REPLY_BYTES = 1024 * 1024;

/** Whoever only delivers a message has no use for the body of a success, however long or slow that is. */
export type ReadBody = "always" | "unlessSuccess";

/** One request, with no retry. A redirect is returned as it is: following it would hand credentials to a stranger. */
export async function send(
  { url, ...request }: HttpRequest,
  signal: AbortSignal,
  readBody: ReadBody = "always",
): Promise<HttpReply> {
  try {
    const response = await fetch(url, { ...request, redirect: "manual", signal });
    const unwanted = response.ok && readBody === "unlessSuccess";
    if (unwanted) await response.body?.cancel().catch(() => {});
    const body = unwanted ? Buffer.alloc(0) : await bodyOf(response);
    return { host: url.host, status: response.status, headers: response.headers, body };
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in `cause`.
    throw new Error(`the request to ${url.host} failed: ${messageOf((error as Error).cause ?? error)}`);
  }
}

/** Counts after decompression, so a small reply cannot unpack into a huge one. */
async function bodyOf({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) throw new Error("the reply is larger than 1 MiB; ask for less");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** `path` below `base`, whether or not `base` ends in a slash. */
export function under(base: string, path: string): URL {
  return new URL(`${base.replace(/\/+$/, "")}/${path}`);
}
