import type { SecretRef } from "../../contract/config/secret.ts";
import { clip, messageOf } from "../../contract/problems.ts";
import type { ReadSecret } from "../aws/secrets.ts";
import { redact } from "./redact.ts";

/** One call to an outside system: its deadline, and the credentials that it has handled. */
export interface Exchange {
  readonly signal: AbortSignal;
  secret(ref: SecretRef): Promise<string>;
  /** Marks a credential that did not come from `secret`, and returns it. */
  conceal(credential: string): string;
}

/** For everything together: secrets, credentials and every page. */
export const TIMEOUT_MS = 8000;
const MAX_WHY = 400;

/** Runs `work` to a deadline, and never rejects. Whatever the outcome, its `why` is one short line free of credentials. */
export async function exchange<T extends object>(
  readSecret: ReadSecret,
  work: (exchange: Exchange) => Promise<T>,
  failed: (why: string) => T,
): Promise<T> {
  const credentials = new Set<string>();
  const conceal = (credential: string): string => {
    credentials.add(credential);
    return credential;
  };
  // A secret that was stored from a file usually ends in a newline, which no header can hold.
  const secret = async (ref: SecretRef): Promise<string> => conceal((await readSecret(ref)).trim());
  const outcome: T & { why?: string } = await inTime((signal) => work({ signal, secret, conceal })).catch((error) =>
    failed(messageOf(error)),
  );
  if (outcome.why === undefined) return outcome;
  const why = redact(outcome.why.slice(0, 4 * MAX_WHY), credentials);
  return { ...outcome, why: clip(why.replace(/[\s\p{Cc}]+/gu, " "), MAX_WHY) };
}

/** A race, because reading a secret or a credential cannot be aborted. */
export async function inTime<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const late = new Promise<never>((_, reject) => {
    controller.signal.onabort = () => reject(controller.signal.reason);
  });
  const reason = new Error(`no answer within ${TIMEOUT_MS / 1000} s; check the server and the network path to it`);
  const timer = setTimeout(() => controller.abort(reason), TIMEOUT_MS);
  try {
    return await Promise.race([late, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
  }
}
