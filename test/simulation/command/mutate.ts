import { runnerFor } from "../families.ts";
import { IN_PLACE_MUTANTS } from "../in-place/mutants.ts";
import { MUTANTS } from "../mutants.ts";
import type { Result } from "../run.ts";
import { type Rewrite, withWorker } from "./bundle.ts";
import { readOptions } from "./options.ts";
import { runSeeds } from "./pool.ts";

const options = readOptions(20_000);

async function firstCatch(rewrites: readonly Rewrite[]): Promise<Result | undefined> {
  const caught: Result[] = [];
  const onResult = (result: Result): boolean => {
    if (result.violation) caught.push(result);
    return caught.length === 0;
  };
  await withWorker(rewrites, (file) => runSeeds(file, { ...options, onResult }));
  return caught.sort((a, b) => a.seed - b.seed)[0];
}

/** A seed that fails with the safeguard in place proves nothing about it. */
async function failsAnyway(seed: number): Promise<boolean> {
  return (await runnerFor(options)(seed)).violation !== undefined;
}

const mutants = options.inPlace ? IN_PLACE_MUTANTS : MUTANTS;
for (const [safeguard, rewrites] of Object.entries(mutants).filter(([name]) => name.match(options.only ?? ""))) {
  const { seed, violation } = (await firstCatch(rewrites)) ?? {};
  const caught = seed !== undefined && !(await failsAnyway(seed));
  const missed = seed === undefined ? `NOT CAUGHT in ${options.seeds} seeds` : `seed ${seed} FAILS WITH IT TOO`;
  const verdict = caught ? `seed ${String(seed).padEnd(6)} ${violation?.guarantee}: ${violation?.detail}` : missed;
  console.log(`without ${safeguard.padEnd(27)} ${verdict}`);
  if (!caught) process.exitCode = 1;
}
