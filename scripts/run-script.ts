import { BadInput, messageOf } from "../shared/contract/problems.ts";

/** Ends a script with a message in place of a stack trace. */
export async function runScript(script: () => Promise<void>): Promise<void> {
  await script().catch((error) => {
    console.error(messageOf(error));
    process.exitCode = error instanceof BadInput ? 2 : 1;
  });
}
