import { parseArgs } from "node:util";
import { type Flags, STACK_FLAGS, stackOf } from "../cli/deploy/stack-options.ts";
import { loadConfig } from "../cli/input/config-file.ts";
import type { Stack } from "../infra/aws/stack.ts";
import { BadInput, messageOf } from "../shared/contract/problems.ts";

/** The stack that the arguments of `npm run package` ask for. They are those of `baton deploy`. */
export async function stackFrom(args: string[]): Promise<Stack> {
  const { config, ...flags } = readFlags(args);
  return stackOf(flags, await loadConfig(config), process.env);
}

function readFlags(args: string[]): Flags & { config?: string } {
  const names = [...Object.keys(STACK_FLAGS), "config"];
  try {
    return parseArgs({ args, options: Object.fromEntries(names.map((name) => [name, { type: "string" }])) }).values;
  } catch (error) {
    throw new BadInput(`${messageOf(error)}; the options are: --${names.join(", --")}`);
  }
}
