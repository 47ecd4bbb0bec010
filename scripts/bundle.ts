import { basename, join } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";

export const ROOT = join(import.meta.dirname, "..");

export interface Bundle {
  /** By path within the artifact. */
  readonly files: Readonly<Record<string, Uint8Array>>;
  /** What is loaded before the first invocation: its size, and the source files in it. */
  readonly eager: { readonly bytes: number; readonly inputs: readonly string[] };
}

/** CommonJS dependencies call `require`, which an ES module lacks. */
const REQUIRE =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';

/** Importing node:http reads all of its exports, which loads undici and HTTP/2. Requiring it does not. */
const REQUIRE_HTTP: Plugin = {
  name: "require-http",
  setup({ onResolve, onLoad }) {
    const namespace = "required";
    onResolve({ filter: /^node:http$/ }, ({ kind, path }) =>
      kind === "require-call" ? undefined : { path, namespace },
    );
    onLoad({ filter: /./, namespace }, () => ({ contents: 'module.exports = require("node:http");' }));
  },
};

/** One function's code. What it imports lazily stays in chunks of its own, which only some installations load. */
export async function bundle(entry: string): Promise<Bundle> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    outdir: "functions",
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node24",
    // The AWS SDK can be tree-shaken only in its ES build.
    mainFields: ["module", "main"],
    conditions: ["module"],
    // Functions keep their names, so that a stack trace can be read without a source map.
    minify: true,
    keepNames: true,
    lineLimit: 500,
    banner: { js: REQUIRE },
    plugins: [REQUIRE_HTTP],
    metafile: true,
    write: false,
  });
  const loaded = [...loadedWith(`functions/${basename(entry, ".ts")}.mjs`, metafile)];
  return {
    files: Object.fromEntries(outputFiles.map(({ path, contents }) => [`functions/${basename(path)}`, contents])),
    eager: {
      bytes: loaded.reduce((sum, { bytes }) => sum + bytes, 0),
      inputs: loaded.flatMap(({ inputs }) => Object.keys(inputs)),
    },
  };
}

type Output = Metafile["outputs"][string];

function loadedWith(path: string, metafile: Metafile, found = new Set<Output>()): Set<Output> {
  const output = metafile.outputs[path];
  if (!output || found.has(output)) return found;
  found.add(output);
  for (const { kind, path } of output.imports) if (kind === "import-statement") loadedWith(path, metafile, found);
  return found;
}
