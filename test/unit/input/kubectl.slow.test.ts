// The contract with kubectl: a manifest means the same to both, and both read back what Baton prints.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDocuments } from "../../../cli/input/documents.ts";
import { filesOf } from "../../../cli/input/filenames.ts";
import { toYaml } from "../../../cli/output/data.ts";
import { scratchFile } from "../../fixtures/cli.ts";
import { findPrograms } from "../../sandbox/programs.ts";
import { refusal } from "./outcome.ts";

const programs = await findPrograms((reason) => {
  if (process.env.CI === "true") throw new Error(reason);
  console.error(`SKIPPING the tests that need kubectl: ${reason}`);
});

const HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n";
const manifest = (text: string) => scratchFile("sample.yaml", `${HEAD}${text}\n`);

/** The `spec` of each object as JSON text. With --local, kubectl asks no server. */
async function kubectlText(...flags: string[]): Promise<string[]> {
  const args = ["label", "--local", ...flags, "seen=yes", "-o", 'jsonpath={.spec}{"\\n"}'];
  const options = { env: { KUBECONFIG: devNull }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(programs?.kubectl ?? "", args, options);
  return stdout.split("\n").slice(0, -1);
}

const kubectl = async (...flags: string[]) => (await kubectlText(...flags)).map((line) => JSON.parse(line));

/** Through JSON, as Baton sends it. */
async function baton(...files: string[]): Promise<unknown[]> {
  const sources = (await Promise.all(files.map(readDocuments))).flat();
  const rounded = (_: string, value: unknown) => (typeof value === "bigint" ? Number(value) : value);
  return sources.map(({ value }) => JSON.parse(JSON.stringify(Object(value).spec, rounded)));
}

const SCALARS = `0400 0644 -017 +017 0o17 0O17 08 09.5 00 0x1F 0X1f -0x1f 0b101 -0b1 1_000 1__0 1_ _1 0_7 0x_f 1_0.0_1
  .5 .5_0 ._5 +.5 1. 1.0 1e3 1E+3 1.5e-3 1e999 -0 1:30 190:20:30 1:30.5 09:00 1.2.3 1,000 20% 0x 0b2 0o8 e3
  y Y yes Yes YES yEs n N no No NO on On ON oN off Off OFF true True TRUE tRue false False FALSE ~ null Null NULL nULL
  2026-12-25 2026-12-25T10:00:00Z 2026-12-25t10:00:00.10-05:00 = << inf .Nan NaN 9007199254740991 10000000000000000
  9223372036854775808 18446744073709551616 0xffffffffffffffff 0x1ffffffffffffffff 07777777777777777777777777`.split(
  /\s+/,
);

const numberLike = fc.string({ unit: fc.constantFrom(..."00178_.+-exob:"), minLength: 1, maxLength: 6 });
const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: 1, numRuns });

describe.skipIf(!programs)("as kubectl does", () => {
  test("Baton reads unquoted text", async () => {
    const texts = [...SCALARS, ...sample(numberLike, 20_000).filter((text) => !/^-$|:$/.test(text))];
    const file = manifest(`spec:\n${texts.map((text) => `- - "${text}"\n  - ${text}`).join("\n")}`);
    expect(await baton(file)).toEqual(await kubectl("-f", file));
  });

  test.each([
    ["a key twice", "spec:\n  a: {x: 1}\n  b: 2\n  a: {z: 3}"],
    [
      "keys that are not text",
      "spec: {on: a, n: b, 010: c, 0x10: d, 1.10: e, 1e3: f, 2026-12-25: g, 9007199254740993: h}",
    ],
    ["a merge before a key", "x: &x {a: 1, b: 1}\nspec:\n  <<: *x\n  a: 2"],
    ["a merge after a key", "x: &x {a: 1, b: 1}\nspec:\n  a: 2\n  c: 2\n  <<: *x"],
    ["a key on both sides of a merge", "spec: {a: 1, b, <<: {a: 2, 1: 2}, a: 3, 1: 3}"],
    ["a list of merges", "spec: {<<: [{a: 1}, {a: 2, b: 2}]}"],
    ["two merges", "spec:\n  <<: {a: 1, b: 1}\n  <<: {a: 2}"],
    ["a merge within a merge", "x: &x {a: 1, <<: {a: 2}}\nspec: [{<<: *x}, *x]"],
    ["a quoted <<", 'spec: {"<<": {a: 1}}'],
    ["an anchor that is used 500 times", `x: &x {a: 0400}\nspec: [${Array(500).fill("*x")}]`],
    ["an anchor that is set again", "spec: [&x 1, *x, &x [on], *x]"],
    ["tags", 'spec: [!!str 0400, !!int "0400", !!float 1, !!bool yes, !!null "", !!binary aGk=, ! 12, !!map {a: 1}]'],
    ["explicit keys and empty items", "spec:\n  ? a\n  : 1\n  ? b\n  :c:\n  -\n  - [d: 1]"],
    ["block text", "spec:\n- |\n  a\n\n   b\n- >-\n  a\n  b\n\n  c\n- |+\n  a\n\n- a\n  b"],
    ["escapes", String.raw`spec: ["\t\x41\u00e9\U0001F600\N\_\e\0", 'it''s']`],
    ["closing brackets and quotes that are not indented", 'spec:\n  a: [\n    1,\n  ]\n  b: "x\n  y"'],
    ["several documents", `spec: [1]\n---\n# none\n--- # next\n${HEAD}spec: [2]\n---`],
  ])("Baton reads %s", async (_, text) => {
    const file = manifest(text);
    expect(await baton(file)).toEqual(await kubectl("-f", file));
  });

  const object = (spec: unknown) => ({ apiVersion: "example.com/v1", kind: "Sample", metadata: { name: "a" }, spec });
  const list = (kind: string, ...items: object[]) => ({ apiVersion: "v1", kind, items });

  test.each([
    ["JSON", JSON.stringify(object(["0400", "yes", 1e-7, "é\u2028"]), null, "\t")],
    ["JSON's escapes and a key twice", JSON.stringify(object("?")).replace('"?"', '{"a":1,"a":"\\/\\ud83d\\ude00"}')],
    ["a List", JSON.stringify(list("List", object([1]), object([2])))],
    ["a List of one kind", JSON.stringify(list("SampleList", object([1]), object([2])))],
    ["UTF-16", Buffer.from(`\uFEFF${HEAD}spec:\n- |\n  é\n  😀\n`.replaceAll("\n", "\r\n"), "utf16le")],
  ])("Baton reads %s", async (_, content) => {
    const file = scratchFile("sample", content);
    expect(await baton(file)).toEqual(await kubectl("-f", file));
  });

  test.each([".inf", "-.Inf", ".nan", "{~: a}", "{[a]: b}", "{{a: b}: c}", "&x [*x]", "*none", "{<<: 1}", "!!int a"])(
    "Baton refuses %s",
    async (text) => {
      const file = manifest(`spec: ${text}`);
      await expect(kubectl("-f", file)).rejects.toThrow(/error/);
      expect(await refusal(() => baton(file))).toContain("sample.yaml:4: ");
    },
  );

  test.each(["{1e6: a}", "{3.14159265358: a}", "{0.00001: a}", "[!secret a]"])(
    "Baton refuses %s, which kubectl would alter",
    async (text) => {
      const file = manifest(`spec: ${text}`);
      expect((await kubectlText("-f", file))[0]).not.toContain(/[^{[:\s]+/.exec(text)?.[0]);
      expect(await refusal(() => baton(file))).toContain("sample.yaml:4: ");
    },
  );

  test("Baton keeps every digit of a 64-bit integer", async () => {
    const file = manifest("spec: [9007199254740993, -9223372036854775807, 0x7fffffffffffffff]");
    const [source] = await readDocuments(file);
    const printed = scratchFile("printed.yaml", toYaml(source?.value));
    expect(await kubectlText("-f", printed)).toEqual(await kubectlText("-f", file));
  });

  test("Baton and kubectl both read back what Baton prints", async () => {
    const awkward = fc.string({ unit: fc.constantFrom(..." \t\n\r:#-?'\"\\|>a\u0085\u00a0\u2028\u009b\ufeff😀") });
    const texts = [...SCALARS, ".inf", "---", ...sample(fc.oneof(numberLike, awkward, fc.string()), 6000)];
    const spec = [...texts.map((text) => ({ [text]: text })), 256, 0.1, 1e-7, 1e21, -1.5e300, true, null, [], {}];
    const file = scratchFile("printed.yaml", toYaml(object(spec)));
    expect(await kubectl("-f", file)).toEqual([spec]);
    expect(await baton(file)).toEqual([spec]);
  });

  test.each([false, true])("Baton orders files and folders (recursive: %s)", async (recursive) => {
    const folder = dirname(scratchFile("notes.txt", "not: [yaml"));
    for (const name of [
      "b.yml",
      "a.yaml",
      "B.json",
      "a/z.yaml",
      "a-1.yaml",
      "10.yaml",
      "9.yaml",
      ".c.yaml",
      "d.YAML",
    ]) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), JSON.stringify(object([name])));
    }
    const filename = [`${manifest("spec: [1]")},${manifest("spec: [2]")}`, folder, manifest("spec: [3]")];
    const flags = [...filename.flatMap((name) => ["-f", name]), `--recursive=${recursive}`];
    expect(await baton(...filesOf({ filename, recursive }))).toEqual(await kubectl(...flags));
  });
});
