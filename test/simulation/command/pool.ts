import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Result } from "../run.ts";

const BATCH = 20;

export interface Job {
  readonly from: number;
  readonly seeds: number;
  readonly workers: number;
  readonly digests?: string;
  readonly inPlace?: boolean;
  /** Returns false to have no more seeds begun. */
  readonly onResult: (result: Result) => boolean;
}

/** Runs a range of seeds on copies of a bundled worker. */
export async function runSeeds(file: string, { from, seeds, workers, digests, inPlace, onResult }: Job): Promise<void> {
  let next = from;
  let end = from + seeds;
  const work = async (): Promise<void> => {
    // A run makes much short-lived garbage.
    const worker = new Worker(file, {
      workerData: { digests, inPlace },
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
    try {
      while (next < end) {
        worker.postMessage(Array.from({ length: Math.min(BATCH, end - next) }, () => next++));
        const [results] = await once(worker, "message");
        for (const result of results) if (!onResult(result)) end = next;
      }
    } finally {
      await worker.terminate();
    }
  };
  await Promise.all(Array.from({ length: workers }, work));
}
