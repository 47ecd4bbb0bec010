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

/** One request, with no retry. A redirect is returned as it is: following it would hand credentials to a stranger. */
export async function send({ url, ...request }: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  try {
    const response = await fetch(url, { ...request, redirect: "manual", signal });
    return { host: url.host, status: response.status, headers: response.headers, body: await bodyOf(response) };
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
