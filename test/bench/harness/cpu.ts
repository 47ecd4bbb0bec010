import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Process ids, by the name to report them under. */
export type Processes = Readonly<Record<string, number | undefined>>;

const TICKS_A_SECOND = 100;
const QUIET_CORES = 0.2;
const PATIENCE_SECONDS = 300;

/** User and system time. Linux only. */
function cpuSeconds(pid: number | undefined): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
}

/** Gives a function that tells how many CPU seconds each process has used since now. */
export function meterCpu(processes: Processes): () => [name: string, seconds: number][] {
  const before = Object.entries(processes).map(([name, pid]) => ({ name, pid, seconds: cpuSeconds(pid) }));
  return () => before.map(({ name, pid, seconds }) => [name, cpuSeconds(pid) - seconds]);
}

/** Waits for a second in which these processes do next to nothing. */
export async function quiet(processes: Processes): Promise<void> {
  for (let waited = 0; waited < PATIENCE_SECONDS; waited++) {
    const used = meterCpu(processes);
    await sleep(1000);
    if (used().reduce((sum, [, seconds]) => sum + seconds, 0) < QUIET_CORES) return;
  }
  throw new Error("the control plane never came to rest");
}

/** Resident memory in MiB: now, and the most so far. Linux only. */
export function memoryOf(pid: number | undefined): { resident: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const read = (field: string): number =>
    Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024);
  return { resident: read("VmRSS"), peak: read("VmHWM") };
}
