import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import type { Stack } from "../../infra/aws/stack.ts";
import type { Terminal } from "../output/terminal.ts";
import { writeArtifacts } from "./artifacts.ts";

export interface Workplace extends Partial<Terminal> {
  /** Where the artifacts go, and where osls works. */
  readonly folder: string;
}

/** Has osls, the open-source Serverless Framework, carry out a command on the stack. */
export async function runOsls(stack: Stack, command: readonly string[], workplace: Workplace): Promise<void> {
  const { folder, signal, env = process.env, stdout = process.stdout, stderr = process.stderr } = workplace;
  await writeArtifacts(stack, folder);
  const osls = createRequire(import.meta.url).resolve("osls/bin/serverless.js");
  const child = spawn(process.execPath, [osls, ...command, "--stage", stack.stage, "--region", stack.region], {
    cwd: folder,
    env: { ...env, SLS_TELEMETRY_DISABLED: "1" },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
  });
  child.stdout.on("data", (chunk) => stdout.write(chunk));
  child.stderr.on("data", (chunk) => stderr.write(chunk));
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`osls ${command[0]} failed; its output above says why`);
}
