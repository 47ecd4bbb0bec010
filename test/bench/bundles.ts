// Each function's size, load time and memory, against a bundle of only middy and the SQS client.
import { execFileSync } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { bundle, ROOT } from "../../scripts/bundle.ts";
import { FUNCTIONS, STEP_FUNCTIONS } from "../../shared/contract/functions.ts";
import { CONFIG_FILE } from "../../shared/hosts/lambda/config-file.ts";
import { OFFLINE } from "./harness/engine-process.ts";
import { type Benchmark, time } from "./harness/figures.ts";
import { lambdaNode } from "./harness/machine.ts";
import { median } from "./harness/percentiles.ts";

const FOLDER = join(ROOT, ".build/bench");
const MOST = { times: 1.5, kib: 700, mib: 100 };

const BASELINE = `
  import middy from "@middy/core";
  import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
  const client = new SQSClient();
  export const handler = middy((event) => client.send(new SendMessageCommand(event)));`;

const LOAD = `
  const began = performance.now();
  await import(process.argv[1]);
  const ms = performance.now() - began;
  console.log(JSON.stringify({ ms, rss: process.memoryUsage.rss() }));`;

const ENV = {
  ...OFFLINE,
  LAMBDA_TASK_ROOT: FOLDER,
  BATON_STAGE: "bench",
  BATON_QUEUE_URL_PREFIX: "unused",
  BATON_CLUSTER_ROLE_ARN: "unused",
};

export const bundles: Benchmark = async ({ quick }) => {
  const rounds = quick ? 3 : 15;
  const node = await lambdaNode();
  await rm(FOLDER, { recursive: true, force: true });
  await put(CONFIG_FILE, "{}");
  const entries = [await put("baseline.ts", BASELINE), ...FUNCTIONS.map(({ name }) => `functions/${name}.ts`)];
  const built = await Promise.all(entries.map(prepare));
  // Taking turns evens out whatever else the machine is doing.
  for (let round = 0; round < rounds; round++) {
    for (const { file, loads } of built)
      loads.push(
        JSON.parse(execFileSync(node, ["--input-type=module", "--eval", LOAD, file], { env: ENV }).toString()),
      );
  }
  const [baseline, ...functions] = built.map(({ name, kib, loads }) => {
    const ms = median(loads.map(({ ms }) => ms));
    const mib = median(loads.map(({ rss }) => rss)) / 2 ** 20;
    return { name, ms, kib, mib, text: `${time(ms)}, ${Math.round(kib)} KiB, ${Math.round(mib)} MiB` };
  });
  return {
    figures: functions.map(({ name, ms, kib, mib, text }) => {
      const times = ms / baseline.ms;
      const target = {
        text: `at most ${MOST.times} times: ${times.toFixed(2)}; ${MOST.kib} KiB; ${MOST.mib} MiB`,
        met: times <= MOST.times && kib < MOST.kib && mib < MOST.mib,
      };
      const isStep = STEP_FUNCTIONS.some((step) => step === name);
      return {
        what: `${name}, median of ${rounds}`,
        measured: text,
        baseline: baseline.text,
        ...(isStep && { target }),
      };
    }),
    notes: ["load time, code loaded at start, and resident memory; the target is for the step functions"],
  };
};

async function put(path: string, contents: string | Uint8Array): Promise<string> {
  const file = join(FOLDER, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, contents);
  return file;
}

async function prepare(entry: string) {
  const name = basename(entry, ".ts");
  const { files, eager } = await bundle(entry);
  for (const [path, contents] of Object.entries(files)) await put(join(name, path), contents);
  const file = join(FOLDER, name, `functions/${name}.mjs`);
  return { name, file, kib: eager.bytes / 1024, loads: [] as { ms: number; rss: number }[] };
}
