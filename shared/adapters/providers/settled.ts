import { formatDuration } from "../../contract/duration.ts";
import type { Reading } from "../../contract/reading.ts";
import type { Timing } from "./needs.ts";
import { noData, type Window } from "./provider.ts";

/** Reads the window for which data has arrived. Both ends move by one rule, so windows that met still meet. */
export async function whenSettled(
  window: Window,
  { lag, resolution }: Timing,
  read: (settled: Window) => Promise<Reading>,
): Promise<Reading> {
  const settle = (time: number): number => Math.floor((time - lag) / resolution) * resolution;
  const [from, to] = [settle(window.from), settle(window.to)];
  if (from < to) return read({ from, to });
  return noData(`no datapoint ends in this window; use an interval of ${formatDuration(resolution)} or more`);
}
