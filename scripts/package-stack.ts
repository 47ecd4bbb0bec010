import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { zipSync } from "fflate";
import { generated } from "../infra/aws/generated.ts";
import type { Stack } from "../infra/aws/stack.ts";
import { FUNCTIONS } from "../shared/contract/functions.ts";
import { BadInput, messageOf } from "../shared/contract/problems.ts";
import { CONFIG_FILE } from "../shared/hosts/lambda/config-file.ts";
import { bundle, ROOT } from "./bundle.ts";

export interface Workplace {
  /** Where the artifacts and the generated part of serverless.yml go. */
  readonly folder?: string;
  readonly env?: NodeJS.ProcessEnv;
}

const OSLS = createRequire(import.meta.url).resolve("osls/bin/serverless.js");

/** A fixed time, so that unchanged code is not deployed again; and a mode that lets Lambda's user read the files. */
const ZIP_OPTIONS = { mtime: new Date(2000, 0), os: 3, attrs: 0o100644 * 2 ** 16 };

/** Builds what serverless.yml refers to, and has osls carry out the command. */
export async function runOsls(stack: Stack, command: readonly string[], workplace: Workplace = {}): Promise<void> {
  const { folder = join(ROOT, ".build/aws"), env = process.env } = workplace;
  await writeArtifacts(stack, folder);
  const child = spawn(process.execPath, [OSLS, ...command, "--stage", stack.stage, "--region", stack.region], {
    cwd: ROOT,
    env: { ...env, BATON_BUILD: folder, SLS_TELEMETRY_DISABLED: "1" },
    stdio: ["ignore", "inherit", "inherit"],
  });
  const [code] = await once(child, "exit");
  if (code !== 0) throw new Error(`osls ${command[0]} failed; its output above says why`);
}

async function writeArtifacts(stack: Stack, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "stack.json"), JSON.stringify(generated(stack), null, 2));
  const config = new TextEncoder().encode(JSON.stringify(stack.config));
  for (const { name } of FUNCTIONS) {
    const { files } = await bundle(`functions/${name}.ts`);
    await writeFile(join(folder, `${name}.zip`), zipSync({ ...files, [CONFIG_FILE]: config }, ZIP_OPTIONS));
  }
}

/** Ends a script with a message in place of a stack trace. */
export async function runScript(script: () => Promise<void>): Promise<void> {
  await script().catch((error) => {
    console.error(messageOf(error));
    process.exitCode = error instanceof BadInput ? 2 : 1;
  });
}
