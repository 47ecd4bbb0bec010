import { execSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { zipSync } from "fflate";
import { FUNCTIONS } from "../shared/contract/functions.ts";
import { bundle } from "./bundle.ts";
import { buildPage } from "./dashboard-page.ts";

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: { baton: "cli/main.ts", index: "index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20.19",
  logLevel: "warning",
});

mkdirSync("dist/dashboard");
for (const [name, contents] of await buildPage()) writeFileSync(`dist/dashboard/${name}`, contents);

// For `baton deploy`, which adds the config to each.
mkdirSync("dist/functions");
for (const { name } of FUNCTIONS)
  writeFileSync(`dist/functions/${name}.zip`, zipSync((await bundle(`functions/${name}.ts`)).files));

execSync("tsc -p tsconfig.types.json", { stdio: "inherit" });
