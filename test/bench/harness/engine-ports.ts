import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { openSession } from "../../../cli/session.ts";
import { jsonLog } from "../../../shared/engine/log.ts";
import type { Ports } from "../../../shared/engine/ports.ts";

const WARNINGS_SHOWN = 5;

/** Ports as `baton dev` has them. Every log line is made, as in Lambda, and only the first warnings are shown. */
export async function enginePorts(kubeconfig: string): Promise<Ports> {
  const terminal = { env: {}, stdout: process.stdout, stderr: process.stderr, signal: new AbortController().signal };
  const { ports } = await openSession(terminal, { kubeconfig });
  // The sweep looks after a context only once it has been used.
  for (const { name } of parse(readFileSync(kubeconfig, "utf8")).contexts) ports.clusters.get(name);
  let warnings = 0;
  const write = (line: string): void => {
    if (!line.includes('"level":"INFO"') && warnings++ < WARNINGS_SHOWN) process.stderr.write(`engine: ${line}`);
  };
  return { ...ports, log: jsonLog(write) };
}
