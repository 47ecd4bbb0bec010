import { afterAll, beforeAll } from "vitest";
import { type Outcome, runBaton } from "../../fixtures/cli.ts";
import type { ControlPlaneOptions } from "../../sandbox/control-plane.ts";
import { findPrograms, type Programs } from "../../sandbox/programs.ts";
import { type Sandbox, startSandbox } from "../../sandbox/sandbox.ts";
import { sandbox as shared } from "./test.ts";

/** A control plane for one file, with nothing installed. Its tests run in order. */
export function ownCluster(options?: ControlPlaneOptions): {
  sandbox: Sandbox;
  admin(...args: string[]): Promise<Outcome>;
} {
  const own = {
    sandbox: undefined as unknown as Sandbox,
    admin: (...args: string[]) => runBaton(args, { KUBECONFIG: own.sandbox.adminKubeconfig }),
  };
  beforeAll(async () => {
    if (shared) own.sandbox = await startSandbox((await findPrograms()) as Programs, options);
  });
  afterAll(() => own.sandbox?.stop());
  return own;
}
