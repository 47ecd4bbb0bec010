import type {} from "vitest";
import type { TestProject } from "vitest/node";
import { install } from "../../infra/kubernetes/install.ts";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { transportFor } from "../sandbox/connect.ts";
import { findPrograms } from "../sandbox/programs.ts";
import { type SandboxAccess, startSandbox } from "../sandbox/sandbox.ts";

declare module "vitest" {
  export interface ProvidedContext {
    sandbox: SandboxAccess | undefined;
  }
}

/** Starts the one sandbox that all end-to-end test files share. */
export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const programs = await findPrograms(reportMissing);
  if (!programs) {
    project.provide("sandbox", undefined);
    return undefined;
  }
  const { server, adminKubeconfig, engineKubeconfig, auditLog, kubectl, stop } = await startSandbox(programs);
  await install(new KubeClient(transportFor(adminKubeconfig)));
  project.provide("sandbox", { server, adminKubeconfig, engineKubeconfig, auditLog, kubectl });
  return stop;
}

function reportMissing(reason: string): void {
  if (process.env.CI === "true") throw new Error(`The end-to-end tests may not be skipped in CI, but ${reason}`);
  const rule = "!".repeat(80);
  console.error(`\n${rule}\nSKIPPING every end-to-end test on a real Kubernetes control plane:\n${reason}\n${rule}\n`);
}
