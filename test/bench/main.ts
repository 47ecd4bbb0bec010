// npm run bench [-- [--quick] NAME...]

import { parseArgs } from "node:util";
import { messageOf } from "../../shared/contract/problems.ts";
import { abort } from "./abort.ts";
import { bundles } from "./bundles.ts";
import { calls } from "./calls.ts";
import { cost } from "./cost.ts";
import { crowd } from "./crowd.ts";
import { fairness } from "./fairness.ts";
import { fleet } from "./fleet.ts";
import { type Benchmark, type Figure, table, time } from "./harness/figures.ts";
import { describeMachine } from "./harness/machine.ts";
import { pause } from "./pause.ts";
import { reaction } from "./reaction.ts";
import { release } from "./release.ts";
import { scale } from "./scale.ts";
import { serve } from "./serve.ts";
import { sweep } from "./sweep.ts";

const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  release,
  abort,
  reaction,
  pause,
  calls,
  bundles,
  scale,
  fairness,
  serve,
  sweep,
  fleet,
  crowd,
  cost,
};

function readArguments(): { names: string[]; quick: boolean } {
  const known = Object.keys(BENCHMARKS);
  try {
    const { values, positionals } = parseArgs({ options: { quick: { type: "boolean" } }, allowPositionals: true });
    const unknown = positionals.find((name) => !known.includes(name));
    if (unknown !== undefined) throw new Error(`there is no benchmark "${unknown}"`);
    return { names: positionals.length > 0 ? positionals : known, quick: values.quick ?? false };
  } catch (error) {
    console.error(`${messageOf(error)}\nusage: npm run bench -- [--quick] [${known.join("|")}]...`);
    process.exit(2);
  }
}

// This process only sends requests; the engine's runs on a Node that the SDK supports.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const { names, quick } = readArguments();
console.log(await describeMachine());
if (quick) console.log("--quick: the sizes are too small for these figures to mean anything.");

const figures: Figure[] = [];
const notes: string[] = [];
let failed = false;
for (const name of names) {
  const began = performance.now();
  try {
    const result = await BENCHMARKS[name]({ quick });
    figures.push(...result.figures.map((figure) => ({ ...figure, what: `${name}: ${figure.what}` })));
    notes.push(...(result.notes ?? []).map((note) => `- ${name}: ${note}`));
    console.error(`${name} took ${time(performance.now() - began)}`);
  } catch (error) {
    failed = true;
    notes.push(`- ${name}: FAILED: ${messageOf(error)}`);
    console.error(`${name} failed:`, error);
  }
}

// A failed benchmark may have left timers and connections behind.
process.stdout.write(`\n${table(figures)}\n\n${notes.join("\n")}\n`, () => process.exit(failed ? 1 : 0));
