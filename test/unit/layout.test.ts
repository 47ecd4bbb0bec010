import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROUTERS } from "../../shared/adapters/routers/index.ts";

const ROOT = join(import.meta.dirname, "../..");

/** A folder may import from itself and from the rows above its own, and never from a folder beside it. */
const ROWS = [
  ["shared/contract"],
  ["shared/core/kubernetes"],
  ["shared/core/model"],
  ["shared/core/ownership"],
  ["shared/core/targets", "shared/core/traffic", "shared/core/analysis"],
  ["shared/core/release"],
  ["shared/core/policy", "shared/core/campaign"],
  ["shared/adapters"],
  ["shared/engine"],
  ["shared/hosts"],
  ["infra"],
  ["functions", "cli"],
];

/** The only packages that pure code may use. Of node:crypto that means hashing, as a test below checks. */
const PURE_PACKAGES = ["zod", "fastest-levenshtein", "node:crypto"];
const IMPURE =
  /\bDate\.now\b|\bDate\(\)|\brandom\w*\(|getRandomValues|\b(performance|process|console)\.\w|\bset(Timeout|Interval|Immediate)\b|\bfetch\(|\basync\b/;

const folderOf = (path: string): string | undefined => ROWS.flat().find((folder) => path.startsWith(`${folder}/`));
const rowOf = (path: string): number => ROWS.findIndex((row) => row.includes(folderOf(path) ?? ""));
const isPure = (path: string): boolean => /^shared\/(contract|core)\//.test(path);

const sources = ["shared", "infra", "functions", "cli"]
  .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true, encoding: "utf8" }).map((path) => `${top}/${path}`))
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

const imports = sources.flatMap(({ path, text }) =>
  [...text.matchAll(/(?:^import |^(?:import|export|\})[^"\n]* from |\bimport\()"([^"]+)"/gm)].map(([, name = ""]) => {
    const local = name.startsWith(".");
    return { from: path, to: local ? posix.join(posix.dirname(path), name) : name, local };
  }),
);
const between = imports.filter(({ to, local }) => local && /\.tsx?$/.test(to));

/** The lines of code, outside the files that `allowed` matches, that match the pattern. */
function linesWith(pattern: RegExp, allowed: RegExp): string[] {
  return sources
    .filter(({ path }) => !allowed.test(path))
    .flatMap(({ path, text }) => text.split("\n").map((line) => ({ path, line })))
    .filter(({ line }) => !/^\s*(\/\/|\/?\*)/.test(line) && pattern.test(line))
    .map(({ path, line }) => `${path}: ${line.trim()}`);
}

test("the imports are found, and every file is in a row", () => {
  expect(imports).toContainEqual({
    from: "shared/core/release/reconcile.ts",
    to: "shared/core/release/stages/index.ts",
    local: true,
  });
  expect(imports).toContainEqual({ from: "shared/hosts/worker/embedded-sqs.ts", to: "fauxqs", local: false });
  expect(sources.filter(({ path }) => rowOf(path) < 0).map(({ path }) => path)).toEqual([]);
});

test("imports point one way", () => {
  const allowed = ({ from, to }) => folderOf(from) === folderOf(to) || (rowOf(to) >= 0 && rowOf(to) < rowOf(from));
  expect(between.filter((each) => !allowed(each))).toEqual([]);
});

test("no file imports itself by way of others, not even for a type", () => {
  const done = new Set<string>();
  const cycles: string[] = [];
  const visit = (path: string, trail: string[]): void => {
    if (trail.includes(path)) cycles.push([...trail.slice(trail.indexOf(path)), path].join(" > "));
    else if (!done.has(path)) for (const { from, to } of between) if (from === path) visit(to, [...trail, path]);
    done.add(path);
  };
  for (const { path } of sources) visit(path, []);
  expect(cycles).toEqual([]);
});

test("a driver's folder is reached only through the index of its kind of driver", () => {
  const driver = (path: string) => /^shared\/(core\/targets|adapters\/routers)\/[\w-]+\//.exec(path)?.[0];
  // The admission policies for one kind of target are that driver's part of the installation.
  const inside = ({ from, to }) =>
    driver(from) === driver(to) ||
    /(targets|routers)\/index\.ts$|^infra\/kubernetes\/(deployment|in-place)\//.test(from) ||
    (/\/(stateful|daemon)-set\//.test(from) && to.includes("/targets/in-place/"));
  expect(between.filter((each) => driver(each.to) && !inside(each))).toEqual([]);
});

// The contract names the kinds, and the importer translates those of other tools.
test("nothing outside a driver's folder asks for a target's kind", () => {
  const asking = /[!=]== "(Deployment|StatefulSet|DaemonSet|Service)"|\bis(Deployment|Service)\(|\bDeployment\b[>;,)[]/;
  const allowed =
    /^(shared\/(contract|core\/kubernetes|core\/targets|adapters\/routers\/\w+)|infra\/kubernetes\/deployment|cli\/import)\//;
  expect(linesWith(asking, allowed).filter((line) => !/["`].*\bDeployment[;,)].*["`]/.test(line))).toEqual([]);
});

test("nothing outside a driver's folder asks for a router's kind", () => {
  const names = new RegExp(
    String.raw`\b(${Object.keys(ROUTERS).join("|")})\b|KINDS\.(\w+Route|Ingress|VirtualService)\b`,
  );
  expect(linesWith(names, /^(shared\/(contract|adapters\/routers)|cli\/import)\//)).toEqual([]);
});

test("only the Lambda host uses Middy", () => {
  expect(
    imports.filter(({ from, to }) => to.startsWith("@middy/") && !from.startsWith("shared/hosts/lambda/")),
  ).toEqual([]);
});

test("the core and the contract import no I/O module and no SDK", () => {
  expect(imports.filter(({ from, to, local }) => isPure(from) && !local && !PURE_PACKAGES.includes(to))).toEqual([]);
});

test("the core and the contract use no clock, no randomness and no process", () => {
  expect(linesWith(IMPURE, /^(?!shared\/(contract|core)\/)/)).toEqual([]);
});
