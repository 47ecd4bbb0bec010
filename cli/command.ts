import { type Command, InvalidArgumentError, Option } from "commander";
import { millis } from "../shared/contract/duration.ts";
import type { ExitCode } from "./exit.ts";
import type { Format } from "./output/data.ts";
import type { Session } from "./session.ts";

/** Wraps a command's body, so that it gets a session and its result becomes the exit code. */
export type Act = <Args extends unknown[]>(
  body: (session: Session, ...args: Args) => Promise<ExitCode>,
) => (...args: Args) => Promise<void>;

/** The flags of a command that waits for a result and prints it. */
export interface ResultOptions {
  readonly output?: Format;
  readonly timeout?: number;
}

/** Adds one or more commands to the program. */
export type Register = (program: Command, act: Act) => void;

export function parseDuration(text: string): number {
  const value = millis(text);
  if (Number.isNaN(value)) throw new InvalidArgumentError("Write whole seconds (90) or units (90s, 10m, 1h30m).");
  return value;
}

export function parseInteger(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Write a whole number from 0 to ${most}.`);
  };
}

/** The parser of a flag that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function fileOption(what = "Releases or Campaigns"): Option {
  const help = `a file or folder of ${what}, as YAML or JSON; - reads standard input; may be repeated`;
  return new Option("-f, --filename <file>", help).argParser(collect);
}

export function recursiveOption(): Option {
  return new Option("-R, --recursive", "also read the folders within a folder");
}

export function timeoutOption(): Option {
  return new Option("--timeout <duration>", "stop waiting after this long, with exit code 4").argParser(parseDuration);
}

export function outputOption(): Option {
  return new Option("-o, --output <format>", "print the result as data").choices(["json", "yaml"]);
}

export function portOption(help: string, fallback = "a free one"): Option {
  return new Option("--port <n>", `${help} (default: ${fallback})`).argParser(parseInteger(65_535));
}

export function queueOption(): Option {
  return new Option("--queue-url <url>", "the requests queue (default: $BATON_QUEUE_URL)");
}
