import { build } from "esbuild";
import { expect, it } from "vitest";
import { ROOT } from "../../../scripts/bundle.ts";

const DASHBOARD = /dashboard|^preact|^playwright/;

/** Every file and package that the entry points can reach, lazily too. */
async function reachable(entry: string): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    outdir: "unwritten",
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    metafile: true,
    write: false,
  });
  return Object.entries(metafile.inputs).flatMap(([file, { imports }]) => [file, ...imports.map(({ path }) => path)]);
}

it("no Lambda function can reach any of the dashboard", async () => {
  const reached = await reachable("functions/*.ts");
  expect(reached).toContain("functions/intake.ts");
  expect(reached.filter((path) => DASHBOARD.test(path))).toEqual([]);
});

it("the installed command needs no build tool and no UI library to serve it", async () => {
  const reached = await reachable("cli/main.ts");
  expect(reached).toContain("cli/dashboard/server.ts");
  expect(reached.filter((path) => /^(esbuild|preact)/.test(path))).toEqual([]);
});
