import { expect, test } from "vitest";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { loadKubeconfig } from "../../fixtures/kubeconfig.ts";

test("a repeated --namespaces adds up", async () => {
  const install = (...flags: string[]) => runBaton(["install", "--dry-run", ...flags], {});
  expect(await install("--namespaces", "a", "--namespaces", "b")).toEqual(await install("--namespaces", "a,b"));
});

test("a kubeconfig that PowerShell wrote is read", async () => {
  const file = scratchFile("config", Buffer.from("\uFEFFapiVersion: v1\r\ncurrent-context: lab\r\n", "utf16le"));
  expect((await loadKubeconfig(file, {})).currentContext).toBe("lab");
});
