// Works on a copy of the checkout, whose own dist and node_modules stay as they are.
import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { canary, deployment } from "../fixtures/workloads.ts";
import { ModelCluster } from "../model/cluster.ts";
import { serveModel } from "../model/serve.ts";
import { scratchFolder } from "../sandbox/scratch-folder.ts";
import { Shop } from "./harness/shop.ts";

const folder = await scratchFolder();
const cluster = await serveModel(new ModelCluster({ now: Date.now }));
const at = (...path: string[]): string => join(folder.path, ...path);

const INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];
const PATIENCE = 600_000;

const CONSUMER = `
import type { BatonEvent, Config, Release, Request } from "baton-rollouts";

export const release: Release = {
  apiVersion: "baton.dev/v1",
  kind: "Release",
  metadata: { name: "v2" },
  spec: { target: { name: "web" }, strategy: { canary: { steps: [{ setWeight: 20 }] } } },
};
export const request: Request = { action: "START", namespace: "shop", name: "v2", spec: release.spec };
export const config: Config = { clusters: { prod: { eks: { name: "prod" } } } };
export const isDone = (event: BatonEvent): boolean => event.type === "promoted";
// @ts-expect-error: no such action
export const wrong: Request = { action: "SHIP", namespace: "shop", name: "v2" };
// @ts-expect-error: no such field
export const misspelt: Release["spec"] = { target: { name: "web" }, drian: 1 };
`;

async function run(cwd: string, program: string, args: string[], more: NodeJS.ProcessEnv = {}): Promise<string> {
  // Under `npm test` these two would point back at the checkout.
  const env = { ...process.env, npm_config_local_prefix: undefined, INIT_CWD: undefined, ...more };
  const { stdout } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

async function expectRelease(baton: string): Promise<void> {
  const shop = await new Shop({ adminKubeconfig: cluster.kubeconfig, engineKubeconfig: cluster.kubeconfig }).open();
  await shop.kube.create({ ...deployment(), metadata: { name: "web", namespace: shop.namespace } });
  const args = ["run", "-n", shop.namespace, "-f", shop.releaseFile("v2", canary([{ setWeight: 50 }]))];
  expect(await run(folder.path, baton, args, shop.env())).toMatch(/^v2 Succeeded/);
  expect(await shop.image()).toBe("web:2");
  const shipped = [
    "dist/functions/intake.zip",
    "serverless.yml",
    "infra/aws/templates",
    "charts/baton/templates/_helpers.tpl",
  ];
  expect(shipped.filter((path) => !existsSync(join(realpathSync(baton), "../..", path)))).toEqual([]);
}

function newProject(name: string): string {
  mkdirSync(at(name));
  writeFileSync(at(name, "package.json"), JSON.stringify({ type: "module" }));
  return at(name);
}

function importedPackages(dist: string): string[] {
  const code = readdirSync(dist)
    .filter((name) => name.endsWith(".js"))
    .map((name) => readFileSync(join(dist, name), "utf8"));
  const names = [...code.join("\n").matchAll(/(?:^(?:import .*|\}) from |\bimport\()"((?:@[^/"]+\/)?[^./"][^/"]*)/gm)];
  return [...new Set(names.map(([, name = ""]) => name))].filter((name) => !isBuiltin(name));
}

let tarball: string;

beforeAll(async () => {
  const files = await run(".", "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter(existsSync)) cpSync(file, at("source", file));
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Copy"]])
    await run(at("source"), "git", args);
  symlinkSync(resolve("node_modules"), at("source/node_modules"));
  // If the dependencies were out of date, packing would install them through the link.
  writeFileSync(at("source/scripts/ensure-dependencies.mjs"), "");
  tarball = at("source", (await run(at("source"), "npm", ["pack", "--silent"])).trim());
}, PATIENCE);

afterAll(() => Promise.all([cluster.stop(), folder.remove()]));

test.concurrent("from npm pack into a project, it releases, and its types and schemas work", {
  timeout: PATIENCE,
}, async () => {
  const project = newProject("from-pack");
  await run(project, "npm", [...INSTALL, "--engine-strict", tarball]);
  await expectRelease(join(project, "node_modules/.bin/baton"));

  writeFileSync(join(project, "consumer.ts"), CONSUMER);
  await run(project, resolve("node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "--noEmit", "consumer.ts"]);
  const title = await run(project, process.execPath, ["-p", 'require("baton-rollouts/schemas/release.json").title']);
  expect(title).toBe("Release\n");

  // light-my-request is there only to hold fauxqs to a version that supports Node 20, and osls is run, not imported.
  const used = [...importedPackages(at("source/dist")), "light-my-request", "osls"];
  expect(Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies).sort()).toEqual(used.sort());
});

test.concurrent("from a git URL into a project, it releases", { timeout: PATIENCE }, async () => {
  const project = newProject("from-git");
  await run(project, "npm", [...INSTALL, `git+file://${at("source")}`]);
  await expectRelease(join(project, "node_modules/.bin/baton"));
});

// Not straight from git: npm then runs two global installs into one folder at once, and either may fail.
test.concurrent("from npm pack, installed globally, it releases", { timeout: PATIENCE }, async () => {
  await run(folder.path, "npm", [...INSTALL, "--global", "--prefix", at("global"), tarball]);
  await expectRelease(at("global/bin/baton"));
});
