import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export class Refusal extends Error {
  readonly status: number;
  /** More fields for the reply. */
  readonly more: object;

  constructor(status: number, message: string, more: object = {}) {
    super(message);
    this.status = status;
    this.more = more;
  }
}

/** Any port will do, so that a tunnel works: a site that rebinds its name to this machine still sends that name. */
const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

export const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

export function checkOrigin({ method, headers: { host = "", origin } }: IncomingMessage): void {
  if (!LOOPBACK.test(host)) throw new Refusal(403, "the dashboard answers only to 127.0.0.1 and localhost");
  // Browsers leave the origin out of a page's own GET.
  if (origin === undefined ? method !== "GET" : origin !== `http://${host}`)
    throw new Refusal(403, "the dashboard answers only its own page");
}

/**
 * Takes the token, or a proof of it that is good for this run only. The page sends only proofs, since it keeps asking
 * while no dashboard runs, when anyone on the machine could listen on its port.
 */
export function checkToken({ headers: { authorization = "" } }: IncomingMessage, token: string, run: string): void {
  // Digests are of one length, which the comparison needs.
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const proof = createHmac("sha256", token).update(run).digest("hex");
  if (![token, proof].some((each) => timingSafeEqual(digest(authorization), digest(`Bearer ${each}`))))
    throw new Refusal(401, "this address lacks the current token; open the one that baton dashboard printed", { run });
}
