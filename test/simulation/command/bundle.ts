import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** A change to Baton's source that exists only in one bundle. */
export interface Rewrite {
  readonly file: string;
  readonly from: string;
  readonly to: string;
}

/** Bundles the worker, which runs faster so than under a loader, and lends the file to `use`. */
export async function withWorker<T>(rewrites: readonly Rewrite[], use: (file: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "baton-simulation-"));
  try {
    const outfile = join(folder, "worker.cjs");
    const entryPoints = [fileURLToPath(new URL("worker.ts", import.meta.url))];
    const plugins = [rewriting(await rewritten(rewrites))];
    // The AWS SDK is imported on first use, which a simulation never comes to.
    await build({ entryPoints, outfile, plugins, bundle: true, platform: "node", external: ["@aws-sdk/*"] });
    return await use(outfile);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The new text of each file. Throws unless every rewrite matches exactly once. */
export async function rewritten(rewrites: readonly Rewrite[]): Promise<Map<string, string>> {
  const sources = new Map<string, string>();
  for (const { file, from, to } of rewrites) {
    const parts = (sources.get(file) ?? (await readFile(join(ROOT, file), "utf8"))).split(from);
    if (parts.length !== 2) throw new Error(`${file} has ${parts.length - 1} matches, not one, for: ${from}`);
    sources.set(file, parts.join(to));
  }
  return sources;
}

function rewriting(sources: ReadonlyMap<string, string>): Plugin {
  return {
    name: "rewrite",
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const contents = sources.get(relative(ROOT, path).replaceAll("\\", "/"));
        return contents === undefined ? undefined : { contents, loader: "ts" };
      });
    },
  };
}
