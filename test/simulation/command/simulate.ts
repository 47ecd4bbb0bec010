import { writeFile } from "node:fs/promises";
import type { Counts } from "../engine/stage.ts";
import { runnerFor } from "../families.ts";
import type { Result } from "../run.ts";
import { withWorker } from "./bundle.ts";
import { type Options, readOptions } from "./options.ts";
import { runSeeds } from "./pool.ts";

const PROGRESS_EVERY = 10_000;

async function replay(seed: number): Promise<boolean> {
  const { transcript = [], violation } = await runnerFor(options)(seed, true);
  console.log(transcript.join("\n"));
  if (!violation) console.log(`Seed ${seed} keeps every guarantee.`);
  return !violation;
}

async function explore(options: Options): Promise<boolean> {
  const totals: Counts = {};
  const failures: number[] = [];
  const started = performance.now();
  let done = 0;
  const digests: string[] = [];
  const onResult = ({ seed, counts, violation, transcript }: Result): boolean => {
    if (transcript) digests[seed - options.from] = `${seed} ${transcript}`;
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    if (violation) {
      failures.push(seed);
      console.log(`seed ${seed}: ${violation.guarantee}: ${violation.detail}`);
    }
    if (++done % PROGRESS_EVERY === 0) console.error(`${done} seeds, ${failures.length} failing`);
    return true;
  };
  await withWorker([], (file) => runSeeds(file, { ...options, onResult }));
  const seconds = (performance.now() - started) / 1000;
  if (options.digests) await writeFile(options.digests, `${digests.join("\n")}\n`);
  printCounts(totals);
  const speed = `${seconds.toFixed(1)} s, ${(done / seconds).toFixed(1)} seeds/s, ${options.workers} worker(s)`;
  console.log(`${done} seeds from ${options.from}, ${failures.length} failing (${speed})`);
  if (failures.length === 0) return true;
  console.log(`Failing seeds: ${failures.sort((a, b) => a - b).join(" ")}`);
  console.log(`Replay one with: npm run simulate -- ${options.inPlace ? "--in-place " : ""}--seed ${failures[0]}`);
  return false;
}

function printCounts(totals: Counts): void {
  let heading: string | undefined;
  for (const name of Object.keys(totals).sort()) {
    const [group, what] = name.split("/");
    if (group !== heading) console.log(group);
    heading = group;
    console.log(`${String(totals[name]).padStart(10)}  ${what}`);
  }
}

const options = readOptions(1000);
const passed = await (options.seed === undefined ? explore(options) : replay(options.seed));
process.exitCode = passed ? 0 : 1;
