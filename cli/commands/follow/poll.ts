import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus } from "../../../shared/adapters/kube/errors.ts";
import { formatDuration } from "../../../shared/contract/duration.ts";
import { BadInput } from "../../../shared/contract/problems.ts";
import { EXIT, explain, Stop } from "../../exit.ts";
import type { Terminal } from "../../output/terminal.ts";

export interface PollOptions {
  readonly timeout?: number;
  /** Added to the error on a time-out or an interrupt: what state is left, and how to go on. */
  readonly hint: string;
  readonly interval?: number;
  /** Called once for each distinct error that is retried. */
  readonly warn?: (text: string) => void;
}

/** Calls `read` until it has a result. After one call has worked, errors from the cluster are retried. */
export async function pollUntil<T>(
  { signal }: Terminal,
  polling: PollOptions,
  read: () => Promise<T | undefined>,
): Promise<T> {
  const { timeout, hint, interval = 500, warn } = polling;
  const deadline = Date.now() + (timeout ?? Number.POSITIVE_INFINITY);
  let reached = false;
  let lastWarning: string | undefined;
  while (!signal.aborted) {
    try {
      const result = await read();
      if (result !== undefined) return result;
      reached = true;
      lastWarning = undefined;
    } catch (error) {
      if (!reached || error instanceof Stop || error instanceof BadInput || hasStatus(error, 404)) throw error;
      const { message } = explain(error);
      if (message !== lastWarning) warn?.(`Still trying: ${message}`);
      lastWarning = message;
    }
    if (Date.now() >= deadline)
      throw new Stop(EXIT.timedOut, `timed out after ${formatDuration(timeout ?? 0)}. ${hint}`);
    await sleep(Math.min(interval, deadline - Date.now()), undefined, { signal }).catch(() => {});
  }
  throw new Stop(EXIT.interrupted, `interrupted. ${hint}`);
}
