import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";
import type { Assets } from "../cli/dashboard/assets.ts";
import { ROOT } from "./bundle.ts";

export async function buildPage(): Promise<Assets> {
  const licence = await readFile(join(ROOT, "node_modules/preact/LICENSE"), "utf8");
  const { outputFiles } = await build({
    absWorkingDir: join(ROOT, "cli/dashboard/page"),
    entryPoints: ["index.html", "icon.svg", "main.tsx", "style.css"],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "out",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    footer: { js: `/*! This file includes Preact.\n${licence}*/` },
    write: false,
  });
  return new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}
