import { expect, test } from "vitest";
import { scratchFile, spawnBaton } from "../../fixtures/cli.ts";
import { inputText } from "../import/run.ts";

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

const PARSED = /holds no Argo/;
const TOO_MANY = /big.yaml:\d+: the file has over 1000000 values/;

// `import` reads the whole file and needs no cluster.
test.for<[string, () => string, RegExp]>([
  ["100,000 keys", () => lines(100_000, (index) => `k${index}: 1`), PARSED],
  ["150,000 unknown fields", () => `${inputText("kruise")}${lines(150_000, (n) => `k${n}: 1`)}`, /:\d+: k149999: /],
  ["a flat list of 7 MB", () => `list:\n${lines(500_000, (index) => `- item-${index}`)}`, PARSED],
  ["a flat list of 7 MB in short items", () => "- a\n".repeat(1_750_000), TOO_MANY],
  ["8 MB of brackets", () => `[${"[[[[[[[[1]]]]]]]],".repeat(440_000)}]`, TOO_MANY],
  ["a number of 8 MB", () => `a: ${"1".repeat(8_000_000)}`, PARSED],
  ["a long string with many aliases", () => `a: &a ${"x".repeat(1e6)}\nb: [${"*a,".repeat(1e5)}]`, TOO_MANY],
  ["merges that pile up", () => `- &a0 {}\n${lines(1e5, (n) => `- &a${n + 1} {<<: *a${n}, k${n}: 1}`)}`, TOO_MANY],
  ["9 MB", () => "# a\n".repeat(2_250_000), /larger than 8 MiB/],
])("a file with %s is read or refused within a heap of 512 MB", { timeout: 60_000 }, async ([, text, end], context) => {
  const env = { NODE_OPTIONS: "--max-old-space-size=512", KUBECONFIG: "/nonexistent" };
  const { child, ended } = spawnBaton(["import", "-f", scratchFile("big.yaml", text())], env);
  context.onTestFinished(() => void child.kill("SIGKILL"));
  expect(await ended).toMatchObject({ code: 2, stderr: expect.stringMatching(end) });
});
