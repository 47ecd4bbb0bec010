import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import type { Act, Register } from "./command.ts";
import { registerCompletion } from "./commands/completion/index.ts";
import { registerControl } from "./commands/control.ts";
import { registerDashboard } from "./commands/dashboard.ts";
import { registerDeploy } from "./commands/deploy.ts";
import { registerDev } from "./commands/dev.ts";
import { registerDlq } from "./commands/dlq.ts";
import { registerDoctor } from "./commands/doctor/index.ts";
import { registerImport } from "./commands/import.ts";
import { registerInit } from "./commands/init.ts";
import { registerInstall } from "./commands/install.ts";
import { registerRead } from "./commands/read.ts";
import { registerServe } from "./commands/serve.ts";
import { registerStart } from "./commands/start.ts";
import { registerUninstall } from "./commands/uninstall/index.ts";
import { EXIT, type ExitCode, explain } from "./exit.ts";
import { withPasteableOutput } from "./output/suggestions.ts";
import { say, type Terminal } from "./output/terminal.ts";
import { type GlobalOptions, openSession } from "./session.ts";

const COMMANDS: readonly Register[] = [
  registerInstall,
  registerInit,
  registerStart,
  registerControl,
  registerRead,
  registerServe,
  registerDeploy,
  registerDev,
  registerDashboard,
  registerImport,
  registerDlq,
  registerDoctor,
  registerUninstall,
  registerCompletion,
];

/** These commands steer or read Releases, for which they need only to know the cluster. */
const LENIENT = [
  "pause",
  "resume",
  "promote",
  "abort",
  "rollback",
  "status",
  "wait",
  "list",
  "history",
  "dashboard",
  "completion",
  "__complete",
];

const EXIT_CODES = "\nExit codes: 0 done, 1 could not reach or act, 2 bad input, 3 aborted or replaced, 4 timed out.";

/** Runs one command line, and gives its exit code. */
export async function baton(args: readonly string[], terminal: Terminal): Promise<ExitCode> {
  let code: ExitCode = EXIT.done;
  let { stderr } = terminal;
  const program = new Command("baton")
    .description(manifest.description)
    .version(manifest.version)
    .option("-n, --namespace <name>", "default: the context's")
    .option("--kubeconfig <file>", "default: $KUBECONFIG, or ~/.kube/config")
    .option("--context <name>", "a context of the kubeconfig")
    .option("--cluster <name>", "a cluster of the config, or a context")
    .option("--config <file>", "default: $BATON_CONFIG, or ./baton.config.yaml")
    .option("--remote", "read through the stack of $BATON_QUEUE_URL, even with a kubeconfig at hand")
    .addHelpText("after", EXIT_CODES)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
    })
    .exitOverride();
  const act: Act =
    (body) =>
    async (...given) => {
      const lenient = LENIENT.includes(program.args[0] ?? "");
      const session = withPasteableOutput(await openSession(terminal, program.opts<GlobalOptions>(), lenient));
      stderr = session.terminal.stderr;
      code = await body(session, ...given);
    };
  for (const register of COMMANDS) register(program, act);
  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    const stop = explain(error);
    say(stderr, ...stop.message.split("\n"));
    return stop.code;
  }
}
