import { relative } from "node:path";
import { startVitest } from "vitest/node";
import { type Rewrite, ROOT, rewritten } from "./bundle.ts";

/** Runs the simulator's scripted cases on rewritten source, and returns the name of the first that fails. */
export async function firstFailingCase(rewrites: readonly Rewrite[]): Promise<string | undefined> {
  const sources = await rewritten(rewrites);
  const load = (file: string): string | undefined => sources.get(relative(ROOT, file).replaceAll("\\", "/"));
  const vitest = await startVitest(
    "test",
    [],
    {
      root: ROOT,
      config: false,
      watch: false,
      include: ["test/simulation/**/*.test.ts"],
      exclude: ["test/simulation/seeds.test.ts"],
      testTimeout: 120_000,
      isolate: false,
      bail: 1,
      reporters: [{}],
    },
    { plugins: [{ name: "rewrite", enforce: "pre", load }] },
  );
  await vitest.close();
  return vitest.state.getTestModules().flatMap(({ children }) => [...children.allTests("failed")])[0]?.fullName;
}
