import { Argument, type Command } from "commander";
import { orAfter } from "../../../shared/adapters/clusters/or-after.ts";
import { SECOND } from "../../../shared/contract/duration.ts";
import type { Register } from "../../command.ts";
import { EXIT, type ExitCode } from "../../exit.ts";
import { printable, show, type Terminal } from "../../output/terminal.ts";
import { type GlobalOptions, openSession, type Session } from "../../session.ts";
import { type Candidate, clusters, contexts, namespaces, subjects } from "./names.ts";
import { type Position, positionOf } from "./position.ts";
import { SHELLS, type Shell, scriptFor } from "./scripts.ts";

/** The last line says whether the shell may offer files. These are Cobra's codes, which kubectl asks of a plugin too. */
const [OFFER_FILES, NO_FILES] = [":0", ":4"];

/** A cluster that does not answer must not freeze the prompt. */
const LONGEST_LOOKUP = 5 * SECOND;

type Lookup = (session: Session) => Promise<Candidate[]>;

const FLAG_LOOKUPS: Readonly<Record<string, Lookup>> = { namespace: namespaces, cluster: clusters, context: contexts };

export const registerCompletion: Register = (program, act) => {
  program
    .command("completion")
    .description("print the script that completes commands, flags and Releases' names in a shell")
    .addArgument(new Argument("<shell>").choices(SHELLS))
    .action(act(printScript));
  program
    .command("__complete", { hidden: true })
    .argument("[words...]", "after --: the command line, up to and with the word under the cursor")
    .action(act(({ terminal }, words: string[]) => complete(terminal, positionOf(program, words))));
};

async function printScript({ terminal }: Session, shell: Shell): Promise<ExitCode> {
  terminal.stdout.write(scriptFor(shell));
  return EXIT.done;
}

async function complete(terminal: Terminal, position: Position): Promise<ExitCode> {
  const { option, prefix, typed } = position;
  const all = await candidatesAt(terminal, position);
  const matching = all.filter(({ value }) => value.startsWith(typed) && printable(value) === value);
  const lines = matching.map(
    ({ value, description }) => prefix + value + (description ? `\t${printable(description)}` : ""),
  );
  show(terminal.stdout, [...new Set(lines), option?.flags.includes("<file>") ? OFFER_FILES : NO_FILES]);
  return EXIT.done;
}

async function candidatesAt(terminal: Terminal, position: Position): Promise<Candidate[]> {
  const { command, options, given, operands, option, typed } = position;
  const lookUp = (lookup: Lookup): Promise<Candidate[]> => {
    const found = openSession(terminal, given as GlobalOptions, true).then(lookup);
    return orAfter(LONGEST_LOOKUP, found, []).catch(() => []);
  };
  if (option) {
    const lookup = FLAG_LOOKUPS[option.attributeName()];
    return lookup ? lookUp(lookup) : choices(option.argChoices);
  }
  if (typed.startsWith("-"))
    return options.flatMap(({ long, description, hidden }) => (long && !hidden ? { value: long, description } : []));
  if (command.commands.length > 0) return operands > 0 ? [] : subcommands(command);
  const argument = command.registeredArguments[operands];
  if (!argument || argument.argChoices) return choices(argument?.argChoices);
  return lookUp((session) => subjects(session, command.name()));
}

function choices(values: readonly string[] = []): Candidate[] {
  return values.map((value) => ({ value }));
}

function subcommands(command: Command): Candidate[] {
  const visible = command.createHelp().visibleCommands(command);
  return visible.map((each) => ({ value: each.name(), description: each.description() }));
}
