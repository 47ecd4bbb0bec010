import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { scratchFile } from "../fixtures/cli.ts";
import { programOrSkip } from "../sandbox/program-or-skip.ts";
import { atRest, chooseWay } from "./harness/policies.ts";
import { sandbox, testWithEngine } from "./harness/test.ts";

const CHART = join(import.meta.dirname, "../fixtures/chart");

const program = sandbox && (await programOrSkip("helm", "kubernetes-helm"));
const test = testWithEngine();

test.for(["admission", "pause"] as const)("Helm upgrades and rolls back, held by %s", async (way, { shop, skip }) => {
  if (!program) return skip();
  const env = { HOME: dirname(scratchFile("empty", "")), KUBECONFIG: sandbox.adminKubeconfig };
  const helm = (...args: string[]) => promisify(execFile)(program, [...args, "-n", shop.namespace], { env });
  const verdictOn = async (...args: string[]) => {
    await helm(...args);
    return (await shop.baton("wait", "deploy/web")).code;
  };
  await chooseWay(shop, way);
  expect(await verdictOn("install", "web", CHART)).toBe(0);
  await atRest(shop, way);
  expect(await shop.list("Release")).toEqual([]);

  expect(await verdictOn("upgrade", "web", CHART, "--set", "image=web:2")).toBe(0);
  await shop.comesToServe(["web:2", "web:2"]);

  expect(await verdictOn("upgrade", "web", CHART, "--set", "image=web:crash")).toBe(3);
  expect(await shop.served()).toEqual(["web:2", "web:2"]);

  expect(await verdictOn("rollback", "web")).toBe(0);
  await atRest(shop, way);
  expect(await shop.list("Release")).toHaveLength(2);

  expect(await verdictOn("rollback", "web", "1")).toBe(0);
  await shop.comesToServe(["web:1", "web:1"]);
});
