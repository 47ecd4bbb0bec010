import { setTimeout as sleep } from "node:timers/promises";

/** Does the work now, and again so many milliseconds after each time, until the signal. */
export async function repeat(interval: number, signal: AbortSignal, work: () => unknown): Promise<void> {
  while (!signal.aborted) {
    await work();
    await sleep(interval, undefined, { signal }).catch(() => {});
  }
}
