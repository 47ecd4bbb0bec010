import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus } from "../../../shared/adapters/kube/errors.ts";
import { formatDuration } from "../../../shared/contract/duration.ts";
import { BadInput } from "../../../shared/contract/problems.ts";
import { EXIT, explain, Stop } from "../../exit.ts";
import type { Terminal } from "../../output/terminal.ts";

export interface Patience {
  readonly timeout?: number;
  /** What still holds if the waiting stops early, and how to go on. */
  readonly meanwhile: string;
  readonly interval?: number;
  /** Told once of each fault that is waited out. */
  readonly warn?: (text: string) => void;
}

/** Calls `look` until it has a result. Once it has worked, a cluster that stops answering is waited for. */
export async function pollUntil<T>(
  { signal }: Terminal,
  patience: Patience,
  look: () => Promise<T | undefined>,
): Promise<T> {
  const { timeout, meanwhile, interval = 500, warn } = patience;
  const deadline = Date.now() + (timeout ?? Number.POSITIVE_INFINITY);
  let reached = false;
  let told: string | undefined;
  while (!signal.aborted) {
    try {
      const result = await look();
      if (result !== undefined) return result;
      reached = true;
      told = undefined;
    } catch (error) {
      if (!reached || error instanceof Stop || error instanceof BadInput || hasStatus(error, 404)) throw error;
      const { message } = explain(error);
      if (message !== told) warn?.(`Still trying: ${message}`);
      told = message;
    }
    if (Date.now() >= deadline)
      throw new Stop(EXIT.timedOut, `timed out after ${formatDuration(timeout ?? 0)}. ${meanwhile}`);
    await sleep(Math.min(interval, deadline - Date.now()), undefined, { signal }).catch(() => {});
  }
  throw new Stop(EXIT.interrupted, `interrupted. ${meanwhile}`);
}
