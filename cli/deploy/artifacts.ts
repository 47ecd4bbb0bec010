import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { unzipSync, zipSync } from "fflate";
import { generated } from "../../infra/aws/generated.ts";
import type { Stack } from "../../infra/aws/stack.ts";
import { FUNCTIONS } from "../../shared/contract/functions.ts";
import { CONFIG_FILE } from "../../shared/hosts/lambda/config-file.ts";

type Files = Readonly<Record<string, Uint8Array>>;

const IS_CHECKOUT = import.meta.url.endsWith(".ts");

/** Of the checkout, or of the installed package, whose code is one folder down. */
export const PACKAGE_ROOT = fileURLToPath(new URL(IS_CHECKOUT ? "../.." : "..", import.meta.url));

/** A fixed time, so that unchanged code is not deployed again; and a mode that lets Lambda's user read the files. */
const ZIP_OPTIONS = { mtime: new Date(2000, 0), os: 3, attrs: 0o100644 * 2 ** 16 };

/** Fills a folder with serverless.yml and all that it refers to. */
export async function writeArtifacts(stack: Stack, folder: string): Promise<void> {
  const settings = JSON.stringify(generated(stack), null, 2);
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "stack.json"), settings);
  await copyFile(join(PACKAGE_ROOT, "serverless.yml"), join(folder, "serverless.yml"));
  const config = new TextEncoder().encode(JSON.stringify(stack.config));
  for (const { name } of FUNCTIONS)
    await writeFile(
      join(folder, `${name}.zip`),
      zipSync({ ...(await codeOf(name)), [CONFIG_FILE]: config }, ZIP_OPTIONS),
    );
}

/** A checkout bundles the function now. An installed package has it ready, and so needs no compiler. */
async function codeOf(name: string): Promise<Files> {
  if (!IS_CHECKOUT) return unzipSync(await readFile(join(PACKAGE_ROOT, "dist/functions", `${name}.zip`)));
  // Not a literal, so that the bundler stays out of the package.
  const { bundle } = await import(new URL("../../scripts/bundle.ts", import.meta.url).href);
  return (await bundle(`functions/${name}.ts`)).files;
}
