import { expect, test } from "vitest";
import { loadKubeconfig } from "../../../cli/input/kubeconfig.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";

test("a repeated --namespaces adds up", async () => {
  const install = (...flags: string[]) => runBaton(["install", "--dry-run", ...flags], {});
  expect(await install("--namespaces", "a", "--namespaces", "b")).toEqual(await install("--namespaces", "a,b"));
});

test("a kubeconfig that PowerShell wrote is read", async () => {
  const file = scratchFile("config", Buffer.from("\uFEFFapiVersion: v1\r\ncurrent-context: lab\r\n", "utf16le"));
  expect((await loadKubeconfig(file, {})).currentContext).toBe("lab");
});
