import type { Command, Option } from "commander";

/** What the words before the cursor say of the one under it. */
export interface Position {
  readonly command: Command;
  /** Its own and those of its parents. */
  readonly options: readonly Option[];
  /** The values of the flags so far, by their attribute names. */
  readonly given: Readonly<Record<string, string | true>>;
  /** How many of the command's arguments have been given. */
  readonly operands: number;
  /** The flag whose value is being typed, if one is. */
  readonly option?: Option;
  /** The `--flag=` that the word starts with, if it does. */
  readonly prefix: string;
  /** The rest of the word. */
  readonly typed: string;
}

/** Reads a line that is not finished, and so refuses nothing. The last word is the one under the cursor. */
export function positionOf(program: Command, words: readonly string[]): Position {
  let command = program;
  let operands = 0;
  let pending: Option | undefined;
  const options = [...program.options];
  const given: Record<string, string | true> = {};
  const split = (word: string): { option?: Option; value?: string } => {
    const [, flag, value] = /^(-[^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    return { option: flag ? options.find(({ short, long }) => flag === short || flag === long) : undefined, value };
  };
  for (const word of words.slice(0, -1)) {
    const { option, value } = pending ? { option: pending, value: word } : split(word);
    pending = option?.required && value === undefined ? option : undefined;
    if (option && !pending) given[option.attributeName()] = value ?? true;
    if (option || word.startsWith("-")) continue;
    const subcommand = command.commands.find((each) => each.name() === word);
    if (!subcommand) operands++;
    command = subcommand ?? command;
    options.push(...(subcommand?.options ?? []));
  }
  const word = words.at(-1) ?? "";
  const { option, value } = pending ? { option: pending, value: word } : split(word);
  const position = { command, options, given, operands };
  return option && value !== undefined
    ? { ...position, option, prefix: word.slice(0, word.length - value.length), typed: value }
    : { ...position, prefix: "", typed: word };
}
