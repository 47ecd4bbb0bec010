import { createHash } from "node:crypto";
import { parentPort, workerData } from "node:worker_threads";
import { runnerFor } from "../families.ts";

// Injected faults throw by the million, and a replay has the stack traces.
Error.stackTraceLimit = 0;

parentPort?.on("message", async (seeds: readonly number[]) => {
  const results = [];
  for (const seed of seeds) {
    const result = await runnerFor(workerData)(seed, Boolean(workerData.digests));
    results.push({
      ...result,
      transcript: result.transcript && [createHash("sha256").update(result.transcript.join("\n")).digest("hex")],
    });
  }
  parentPort?.postMessage(results);
});
