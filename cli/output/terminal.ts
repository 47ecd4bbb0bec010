import { styleText } from "node:util";

export type Stream = NodeJS.WritableStream & {
  readonly isTTY?: boolean;
  readonly columns?: number;
  /** Adds to each command that a text suggests the flags that it needs when it is pasted into this terminal. */
  readonly complete?: (text: string) => string;
};

/** The process around a command. */
export interface Terminal {
  readonly env: NodeJS.ProcessEnv;
  /** Results. */
  readonly stdout: Stream;
  /** Progress and errors. */
  readonly stderr: Stream;
  /** Aborted by Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
}

export type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";

/** Styles a piece of text, and makes it safe to print. */
export type Paint = (text: string, style?: Style) => string;

/** Users' text must not be able to move the cursor, ring the bell or reverse the direction of text. */
export function printable(text: string): string {
  return text.replace(/\s*[\r\n]\s*|\t/g, " ").replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function painter(stream: Stream, env: NodeJS.ProcessEnv): Paint {
  const colours = stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return (text, style) => {
    const shown = printable(stream.complete?.(text) ?? text);
    return colours && style ? styleText(style, shown, { validateStream: false }) : shown;
  };
}

export function say(stream: Stream, ...lines: readonly string[]): void {
  if (lines.length === 0) return;
  stream.write(lines.map((line) => `${printable(stream.complete?.(line) ?? line)}\n`).join(""));
}

/** For lines that a Paint has made safe already. */
export function show(stream: Stream, lines: readonly string[]): void {
  stream.write(lines.map((line) => `${line}\n`).join(""));
}
