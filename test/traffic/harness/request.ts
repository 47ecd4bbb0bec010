import { type Agent, get } from "node:http";
import { text } from "node:stream/consumers";

/** One way to reach the app. */
export interface Entrance {
  readonly name: string;
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Without one each request has a connection of its own, which is what a Service balances. */
  readonly agent?: Agent;
}

export type Reply = { readonly version: string; readonly cookies: string } | { readonly failure: string };

const TIMEOUT_MS = 10_000;

/** Asks once and never retries. Anything but a 200 with a version in it has failed. */
export function request({ url, headers, agent }: Entrance): Promise<Reply> {
  return new Promise<Reply>((resolve, reject) => {
    const asking = get(url, { headers, agent: agent ?? false, timeout: TIMEOUT_MS }, (response) => {
      text(response).then((body) => {
        const version = response.statusCode === 200 && /^version (\S+)\n$/.exec(body)?.[1];
        const cookies = (response.headers["set-cookie"] ?? []).map((header) => header.split(";")[0]).join("; ");
        resolve(version ? { version, cookies } : { failure: `${response.statusCode} ${body.trim().slice(0, 80)}` });
      }, reject);
    });
    asking.on("timeout", () => asking.destroy(new Error(`no answer in ${TIMEOUT_MS} ms`))).on("error", reject);
  }).catch((error) => ({ failure: error.message }));
}
