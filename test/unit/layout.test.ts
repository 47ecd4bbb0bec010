import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

/** A folder may import from its own layer and from those before it. */
const LAYERS = [
  /^shared\/contract\//,
  /^shared\/(core|statistics)\//,
  /^shared\/(?!runtime\/|lambda\/)/,
  /^shared\/runtime\//,
  /^shared\/lambda\//,
  /^infra\//,
  /^(functions|cli)\//,
  /^(test|scripts)\//,
];

/** The only packages that pure code may use. Of node:crypto that means hashing, as the last test checks. */
const PURE_PACKAGES = ["zod", "fastest-levenshtein", "node:crypto"];
const IMPURE =
  /\bDate\.now\b|\bDate\(\)|\brandom\w*\(|getRandomValues|\b(performance|process|console)\.\w|\bset(Timeout|Interval|Immediate)\b|\bfetch\(|\basync\b/;

const layerOf = (path: string): number => LAYERS.findIndex((layer) => layer.test(path));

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

const isPure = (path: string): boolean => layerOf(path) <= 1;

test("the imports are found", () => {
  expect(imports).toContainEqual({
    from: "shared/engine/hop/release-reconciler.ts",
    to: "shared/core/release/status/compute.ts",
    local: true,
  });
  expect(imports).toContainEqual({ from: "shared/hosts/worker/embedded-sqs.ts", to: "fauxqs", local: false });
});

test("imports point one way", () => {
  expect(imports.filter(({ from, to, local }) => local && layerOf(to) > layerOf(from))).toEqual([]);
});

test("the functions and the command line do not import each other", () => {
  const crossing = imports.filter(({ from, to }) => /^(cli\/.* functions|functions\/.* cli)\//.test(`${from} ${to}`));
  expect(crossing).toEqual([]);
});

test("the core and the contract import no I/O module and no SDK", () => {
  expect(imports.filter(({ from, to, local }) => isPure(from) && !local && !PURE_PACKAGES.includes(to))).toEqual([]);
});

test("the core and the contract use no clock, no randomness and no process", () => {
  const lines = sources
    .filter(({ path }) => isPure(path))
    .flatMap(({ path, text }) => text.split("\n").map((line) => ({ path, line })));
  expect(lines.filter(({ line }) => !/^\s*(\/\/|\/?\*)/.test(line) && IMPURE.test(line))).toEqual([]);
});
