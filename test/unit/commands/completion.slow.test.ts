import { execFile } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";

async function offered(line: string, env: NodeJS.ProcessEnv = {}): Promise<string[]> {
  const { code, stdout } = await runBaton(["__complete", "--", ...line.split(" ")], env);
  expect(code).toBe(0);
  return stdout
    .trimEnd()
    .split("\n")
    .map((each) => each.replace(/\t.*/, ""));
}

test.for([
  ["ab", ["abort", ":4"]],
  ["__", [":4"]],
  ["-n shop dlq re", ["replay", ":4"]],
  ["promote web --fu", ["--full", ":4"]],
  ["list -o ", ["json", "yaml", ":4"]],
  ["list --output=y", ["--output=yaml", ":4"]],
  ["completion z", ["zsh", ":4"]],
  ["run -f ", [":0"]],
  ["abort web ", [":4"]],
  ["abort --reason ", [":4"]],
  ["abort with-no-cluster-at-all", [":4"]],
] as const)("baton %s offers %j", async ([line, candidates]) => {
  expect(await offered(line)).toEqual(candidates);
});

test("another shell is refused", async () => {
  expect(await runBaton(["completion", "csh"], {})).toMatchObject({ code: 2, stderr: expect.stringContaining("fish") });
});

test("names come from the cluster and the namespace that the line has named", async () => {
  const shop = await modelShop({});
  await shop.start("web-v2", canary([]));
  await shop.ends("web-v2", "Succeeded");
  await shop.start("web-v3", canary(holdAt(20), { change: { images: { app: "web:3" } } }));
  await shop.paused("web-v3");
  const place = `--kubeconfig=${shop.access.engineKubeconfig} -n ${shop.namespace}`;
  expect(await offered(`${place} status w`)).toEqual(["web-v2", "web-v3", ":4"]);
  expect(await offered(`abort ${place} `)).toEqual(["web-v3", "deploy/web", ":4"]);
  expect(await offered("abort ", shop.env())).toEqual([":4"]);
  expect(await offered("abort -n ", shop.env())).toEqual([shop.namespace, ":4"]);
});

test("bash completes a context with colons, and runs nothing that a name holds", async () => {
  const names = ["arn:aws:eks:prod", "arn:aws:$(exit) x"];
  const KUBECONFIG = scratchFile("kubeconfig", {
    contexts: names.map((name) => ({ name, context: { cluster: "c" } })),
  });
  const main = join(import.meta.dirname, "../../../cli/main.ts");
  const program = scratchFile("baton", `#!/bin/sh\nexec "${process.execPath}" --import tsx "${main}" "$@"\n`);
  chmodSync(program, 0o755);
  const { stdout: script } = await runBaton(["completion", "bash"], {});
  const press = `COMP_LINE="baton list --context arn:aws:"; COMP_POINT=\${#COMP_LINE}; _baton; printf '%s\\n' "\${COMPREPLY[@]}"`;
  const env = { KUBECONFIG, PATH: dirname(program) + delimiter + process.env.PATH };
  const { stdout } = await promisify(execFile)("bash", ["-c", script + press], { env });
  expect(stdout.trimEnd().split("\n")).toEqual(["eks:prod", String.raw`\$\(exit\)\ x`]);
});
