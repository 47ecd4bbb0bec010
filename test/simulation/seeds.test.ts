import { expect, test } from "vitest";
import { rewritten } from "./command/bundle.ts";
import { IN_PLACE_MUTANTS } from "./in-place/mutants.ts";
import { runInPlaceSeed } from "./in-place/run.ts";
import { MUTANTS } from "./mutants.ts";
import { REGRESSIONS } from "./regressions.ts";
import { runSeed } from "./run.ts";

const BATCHES = [1, 101];

async function expectSound(seed: number): Promise<void> {
  const { violation } = await runSeed(seed);
  expect(violation, `replay it with: npm run simulate -- --seed ${seed}`).toBeUndefined();
}

test.each(BATCHES)("100 seeds from %i keep every guarantee", async (from) => {
  for (let seed = from; seed < from + 100; seed++) await expectSound(seed);
});

test("100 seeds of StatefulSets and DaemonSets keep every guarantee", async () => {
  for (let seed = 1; seed <= 100; seed++) {
    const { violation } = await runInPlaceSeed(seed);
    expect(violation, `replay it with: npm run simulate -- --in-place --seed ${seed}`).toBeUndefined();
  }
});

test.each(Object.entries(REGRESSIONS))("seed %s, where %s", (seed) => expectSound(Number(seed)));

test("a seed always gives the same run, with a transcript or without", async () => {
  for (let seed = 1; seed <= 6; seed++) {
    const first = await runSeed(seed, true);
    expect(await runSeed(seed, true)).toEqual(first);
    expect((await runSeed(seed)).counts).toEqual(first.counts);
  }
});

test.each([MUTANTS, IN_PLACE_MUTANTS].flatMap(Object.entries))(
  "the mutant without %s still matches the source",
  async (_, rewrites) => {
    await expect(rewritten(rewrites)).resolves.toBeDefined();
  },
);
