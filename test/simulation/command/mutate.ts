import { runnerFor } from "../families.ts";
import { IN_PLACE_MUTANTS } from "../in-place/mutants.ts";
import { MUTANTS } from "../mutants.ts";
import type { Result } from "../run.ts";
import { type Rewrite, withWorker } from "./bundle.ts";
import { readOptions } from "./options.ts";
import { runSeeds } from "./pool.ts";
import { firstFailingCase } from "./scripted-cases.ts";

const options = readOptions(300);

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

/** Some safeguards matter only when several rare things come at once, which a scripted case arranges. */
async function whatCatches(rewrites: readonly Rewrite[]): Promise<string | undefined> {
  const { seed, violation } = (await firstCatch(rewrites)) ?? {};
  if (seed !== undefined && !(await failsAnyway(seed)))
    return `seed ${String(seed).padEnd(6)} ${violation?.guarantee}: ${violation?.detail}`;
  const scripted = await firstFailingCase(rewrites);
  return scripted && `scripted    ${scripted}`;
}

const mutants = Object.entries(options.inPlace ? IN_PLACE_MUTANTS : MUTANTS);
let missed = 0;
for (const [safeguard, rewrites] of mutants.filter(([name]) => name.match(options.only ?? ""))) {
  const caught = await whatCatches(rewrites);
  if (!caught) missed++;
  console.log(`without ${safeguard.padEnd(27)} ${caught ?? `NOT CAUGHT by ${options.seeds} seeds or a scripted case`}`);
}
process.exitCode = missed > 0 ? 1 : 0;
